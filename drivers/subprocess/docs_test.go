package subprocess_test

import (
	"os"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

func TestTheLinesInTheDocsAreUnderstood(t *testing.T) {
	page, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(page)) {
		if line, ok := strings.CutPrefix(line, "< "); ok {
			checked++
			sink := translate(line)
			if len(sink.Events()) == 0 || len(drivertest.All[*drivers.Log](sink))+len(drivertest.All[*drivers.Unknown](sink)) > 0 {
				t.Errorf("%s gave:\n%s", line, sink)
			}
		}
	}
	if checked == 0 {
		t.Error("the page has no lines of an agent")
	}
}
