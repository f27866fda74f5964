package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The example is built as a module of its own, where internal packages are out of reach.
func TestOwnDriverBuildsOutsideTheModule(t *testing.T) {
	repo, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write := func(name, from string, change func(string) string) {
		content, err := os.ReadFile(from)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(change(string(content))), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	write("main.go", "own-driver/main.go", strings.Clone)
	write("go.sum", "../go.sum", strings.Clone)
	write("go.mod", "../go.mod", func(ours string) string {
		const module = "github.com/fanloft/fanloft"
		return strings.Replace(ours, module, "example.com/mine", 1) + fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, repo)
	})
	build := exec.Command("go", "build", "-o", "mine", ".")
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	mine := func(args ...string) string {
		cmd := exec.Command("./mine", args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("%q: %v: %s", args, err, output)
		}
		return string(output)
	}
	// A detached engine is the same program, so it has the driver too.
	mine("run", "--detach", "--answerer", "approve", "-a", "shell", "-p", "echo $((6 * 7))")
	mine("wait")
	mine("stop", "--all")
	if transcript := mine("show", "--markdown"); !strings.Contains(transcript, "42") {
		t.Errorf("the transcript lacks the output:\n%s", transcript)
	}
}
