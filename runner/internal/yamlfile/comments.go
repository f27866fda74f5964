package yamlfile

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v4"
)

// warnIfCut warns where a comment follows plain text and looks like a part of
// it, as in "Fix #12". A comment that two spaces set apart is taken as meant.
func (f *File) warnIfCut(node *yaml.Node, of field) {
	comment := strings.TrimRight(node.LineComment, " \t\r")
	if node.Style != 0 || len(comment) < len("#x") {
		return
	}
	_, prose := of.tag.Lookup("prose")
	openQuote := strings.Count(node.Value, `"`)%2 == 1 || strings.Count(node.Value, "'")%2 == 1
	if !prose && !openQuote && comment[1] == ' ' {
		return
	}
	if f.lines == nil {
		f.lines = bytes.Split(f.content, []byte("\n"))
	}
	for i := node.Line - 1; i < len(f.lines); i++ {
		before, found := strings.CutSuffix(strings.TrimRight(string(f.lines[i]), " \t\r"), comment)
		if found && !strings.HasSuffix(before, "  ") {
			f.Warn(i+1, "%s stops before %s, which YAML reads as a comment; put the text in quotes, or two spaces before a comment",
				of.key, Quote(comment))
		}
		if found || i-node.Line > len(node.Value) {
			return
		}
	}
}
