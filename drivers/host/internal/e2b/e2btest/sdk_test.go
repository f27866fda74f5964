package e2btest_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host/internal/e2b/e2btest"
)

// A stand-in that only our own client had met could share its mistakes.
func TestTheOfficialSDKTakesItForE2B(t *testing.T) {
	node := drivertest.RequireAgent(t, "node")
	if exec.Command(node, "-e", "require.resolve('e2b')").Run() != nil {
		drivertest.Unavailable(t, "the npm package e2b is not in NODE_PATH")
	}
	server := e2btest.New(t, e2btest.Options{Throttle: 1})
	client := exec.CommandContext(t.Context(), node, "testdata/client.cjs")
	client.Env = []string{
		"NODE_PATH=" + os.Getenv("NODE_PATH"), "HOME=" + t.TempDir(),
		"E2B_API_URL=" + server.URL, "E2B_SANDBOX_URL=" + server.URL, "E2B_API_KEY=" + e2btest.Key,
	}
	if out, err := client.CombinedOutput(); err != nil || !strings.Contains(string(out), "checked") {
		t.Errorf("%v\n%s", err, out)
	}
}
