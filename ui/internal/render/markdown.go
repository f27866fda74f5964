package render

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Markdown shows a message. It takes away only markup, keeps the author's line
// breaks and shows where links lead. Markup that is not closed yet, as in a
// message that is still streaming, stays as it was written.
func (r Renderer) Markdown(s string, w int) []string {
	if len(s) > maxMarkdownBytes {
		return r.Plain(s, w)
	}
	d := document{Renderer: r, src: []byte(text.Clean(s) + "\n"), highlighter: newHighlighter(), used: map[string]bool{}, shown: map[string]bool{}}
	root := markdownParser().Parse(mdtext.NewReader(d.src))
	_ = ast.Walk(root, func(node ast.Node, _ bool) (ast.WalkStatus, error) { // The function returns no error.
		if link, ok := node.(*ast.Link); ok && link.Reference != nil {
			d.used[util.ToLinkReference(link.Reference.Value)] = true
		}
		return ast.WalkContinue, nil
	})
	return r.within(d.blocks(root, w), w)
}

// A document is one message being drawn.
type document struct {
	Renderer
	src         []byte
	highlighter *highlighter
	// used holds the labels of the definitions that links refer to, and shown
	// those whose address has been drawn.
	used, shown map[string]bool
}

func (d document) blocks(parent ast.Node, w int) []string {
	var lines []string
	spaced := false
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		block := d.block(node, w)
		if spaced = spaced || len(lines) > 0 && d.followsBlankLine(node); spaced && len(block) > 0 {
			lines, spaced = append(lines, ""), false
		}
		lines = append(lines, block...)
	}
	return lines
}

func (d document) followsBlankLine(node ast.Node) bool {
	if node.Kind() == extast.KindTable {
		node = node.FirstChild()
	}
	end := max(bytes.LastIndexByte(d.src[:max(node.Pos(), 0)], '\n'), 0)
	above := bytes.TrimRight(d.src[:end], " >")
	return bytes.HasSuffix(above, []byte("\n"))
}

func (d document) block(node ast.Node, w int) []string {
	th := d.Theme
	switch node := node.(type) {
	case *ast.Heading:
		if node.Level > 2 {
			return text.Wrap(d.inline(node, th.Strong), w)
		}
		return text.Wrap(d.inline(node, th.Heading), w)
	case *ast.ThematicBreak:
		return []string{th.Border.Paint(strings.Repeat(th.Glyphs.Horizontal, max(w, 0)))}
	case *ast.Blockquote:
		edge := th.Dim.Paint(th.Glyphs.Quote) + " "
		return d.nested(edge, edge, node, w)
	case *ast.List:
		return d.blocks(node, w)
	case *ast.ListItem:
		margin := d.marker(node)
		return d.nested(margin, text.Spaces(text.Width(margin)), node, w)
	case *ast.FencedCodeBlock:
		if node.Info != nil {
			return d.codeBlock(string(node.Info.Value(d.src)), node, w)
		}
		return d.codeBlock("", node, w)
	case *ast.CodeBlock:
		return d.codeBlock("", node, w)
	case *extast.Table:
		return d.table(node, w)
	case *ast.LinkReferenceDefinition:
		label := util.ToLinkReference(node.Label)
		if d.used[label] {
			delete(d.used, label) // A second definition has no effect, so it is shown.
			return nil
		}
		return text.Wrap(th.Dim.Paint("["+string(node.Label)+"]: "+address(node.Destination, node.Title)), w)
	}
	if !node.HasChildren() {
		return nil
	}
	return text.Wrap(d.inline(node, th.Text), w)
}

// nested leaves out the margin where there is no room beside it.
func (d document) nested(first, rest string, parent ast.Node, w int) []string {
	room := w - text.Width(first)
	if room < minBody {
		return append(text.Wrap(first, w), d.blocks(parent, w)...)
	}
	if lines := d.blocks(parent, room); len(lines) > 0 {
		return indent(first, rest, lines)
	}
	return []string{first}
}

var itemNumber = regexp.MustCompile(`^ *(\d{1,9})[.)]`)

func (d document) marker(item *ast.ListItem) string {
	th, box := d.Theme, ""
	if first := item.FirstChild(); first != nil {
		if task, ok := first.FirstChild().(*extast.TaskCheckBox); ok && task.IsChecked {
			box = th.Done.Paint(th.Glyphs.Done) + " "
		} else if ok {
			box = th.Dim.Paint(th.Glyphs.CheckOff) + " "
		}
	}
	list, _ := item.Parent().(*ast.List)
	switch {
	case list.IsOrdered():
		// The author's own number is kept, since the text may refer to it.
		number := strconv.Itoa(list.Start)
		if found := itemNumber.FindSubmatch(d.src[max(item.Pos(), 0):]); found != nil {
			number = string(found[1])
		}
		return th.Accent.Paint(number+string(list.Marker)) + " " + box
	case box != "":
		return box
	case list.Marker == '+':
		return th.Accent.Paint("+") + " " // It may mean "added".
	}
	return th.Accent.Paint(th.Glyphs.Bullet) + " "
}

func (d document) codeBlock(info string, node ast.Node, w int) []string {
	th := d.Theme
	edge := th.Border.Paint(th.Glyphs.Vertical) + " "
	var lines []string
	if info != "" {
		lines = hang(th.Border.Paint(th.Glyphs.TopLeft)+" ", edge, th.Dim.Paint(info), w, text.Wrap)
	}
	if node.Lines().Len() == 0 {
		return lines
	}
	language, _, _ := strings.Cut(strings.ToLower(info), " ")
	for _, line := range d.paintCode(language, strings.TrimSuffix(string(node.Lines().Value(d.src)), "\n")) {
		lines = append(lines, d.code(edge, line, w)...)
	}
	return lines
}

func (d document) paintCode(language, code string) []string {
	lines := strings.Split(code, "\n")
	switch language {
	case "sh", "bash", "shell", "zsh":
		return splitStyled(d.shell(code))
	case "diff", "patch":
		for i, line := range lines {
			lines[i] = d.diffLine(line)
		}
		return lines
	}
	lexer, base := lexerFor(language), d.Theme.Text
	if lexer == nil {
		base = d.Theme.Code
	}
	for i, classes := range d.highlighter.classify(lexer, lines) {
		lines[i] = d.paintTokens(lines[i], classes, base, theme.Style.Paint)
	}
	return lines
}
