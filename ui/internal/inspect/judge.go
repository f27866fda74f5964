package inspect

import (
	"errors"
	"os"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// shownToJudges has a section for each model that judged a check, with all that
// it was told and what it replied.
func shownToJudges(vc *view.Context, results []journal.CheckResult, w int) []string {
	var blocks [][]string
	for _, result := range results {
		if result.Judge == nil || result.Judge.Shown == "" {
			continue
		}
		shown, err := readShown(result.Judge.Shown)
		if err != nil {
			shown = "It cannot be read: " + err.Error()
		}
		heading := text.Cut("Shown to the "+text.Line(result.Name), w, vc.Theme.Glyphs.Ellipsis)
		blocks = append(blocks, vc.Section(heading, render.Renderer{Theme: vc.Theme}.Plain(shown, w)))
	}
	return view.Sections(blocks...)
}

// readShown refuses what would hold up the screen, since a journal can name any file.
func readShown(path string) (string, error) {
	const most = 4 << 20
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > most) {
		return "", errors.New(path + " is not the record of a judge")
	}
	content, err := os.ReadFile(path)
	return string(content), err
}
