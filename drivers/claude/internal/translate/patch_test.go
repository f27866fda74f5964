package translate

import (
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestAnEditReportsItsHunks(t *testing.T) {
	const patch = `{"structuredPatch":[{"oldStart":3,"oldLines":2,"newStart":3,"newLines":2,"lines":[" a","-b","+c"]}]}`
	for _, c := range []struct{ tool, detail, want string }{
		{"Edit", patch, "@@ -3,2 +3,2 @@\n a\n-b\n+c\n"},
		{"Write", `{"structuredPatch":[]}`, ""},
		{"Edit", `"Error: not found"`, ""},
		{"mcp__other", patch, ""},
	} {
		if got := editDiff(c.tool, drivers.JSON(c.detail)); got != c.want {
			t.Errorf("%s with %s: %q, want %q", c.tool, c.detail, got, c.want)
		}
	}
}
