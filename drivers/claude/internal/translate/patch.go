package translate

import (
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// editDiff returns the hunks that the result of an edit reports, if it reports any.
func editDiff(tool string, detail drivers.JSON) string {
	var result struct {
		Hunks []struct {
			OldStart int      `json:"oldStart"`
			OldLines int      `json:"oldLines"`
			NewStart int      `json:"newStart"`
			NewLines int      `json:"newLines"`
			Lines    []string `json:"lines"`
		} `json:"structuredPatch"`
	}
	if tool != "Edit" && tool != "MultiEdit" && tool != "Write" || jsonx.Decode(detail, &result) != nil {
		return ""
	}
	var diff strings.Builder
	for _, hunk := range result.Hunks {
		fmt.Fprintf(&diff, "@@ -%d,%d +%d,%d @@\n%s\n", hunk.OldStart, hunk.OldLines, hunk.NewStart, hunk.NewLines, strings.Join(hunk.Lines, "\n"))
	}
	return diff.String()
}
