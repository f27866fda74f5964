package render

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"github.com/fanloft/fanloft/theme"
)

// A longer address is drawn only at the first link that refers to its definition.
const maxRepeatedAddress = 200

// unescaper leaves the other backslashes, which are likely part of a path or pattern.
var unescaper = strings.NewReplacer(`\*`, "*", `\_`, "_", "\\`", "`", `\[`, "[", `\]`, "]", `\|`, "|", `\#`, "#", `\~`, "~", `\>`, ">")

// inline paints the text of a paragraph, a heading or a cell.
func (d document) inline(parent ast.Node, base theme.Style) string {
	var out strings.Builder
	d.writeInline(&out, parent, base)
	return out.String()
}

func (d document) writeInline(out *strings.Builder, parent ast.Node, style theme.Style) {
	th := d.Theme
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			out.WriteString(style.Paint(unescaper.Replace(string(node.Value(d.src)))))
			if node.HardLineBreak() && d.src[node.Segment.Stop] == '\\' {
				out.WriteString(style.Paint(`\`)) // It may continue a command.
			}
			if node.SoftLineBreak() || node.HardLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.CodeSpan:
			out.WriteString(layer(style, th.Code).Paint(d.codeSpan(node)))
		case *ast.Emphasis:
			if node.Level == 1 {
				d.writeInline(out, node, layer(style, th.Emphasis))
			} else {
				d.writeInline(out, node, layer(style, th.Strong))
			}
		case *extast.Strikethrough:
			d.writeInline(out, node, layer(style, th.Struck))
		case *ast.Link:
			d.writeInline(out, node, layer(style, th.Link))
			out.WriteString(d.target(node.Destination, node.Title, node.Reference))
		case *ast.Image:
			d.writeInline(out, node, layer(style, th.Link))
			out.WriteString(d.target(node.Destination, node.Title, node.Reference))
		}
	}
}

func (d document) codeSpan(span *ast.CodeSpan) string {
	var text strings.Builder
	for node := span.FirstChild(); node != nil; node = node.NextSibling() {
		if piece, ok := node.(*ast.Text); ok {
			text.Write(piece.Value(d.src))
		}
	}
	code := text.String()
	if span.Parent().Kind() == extast.KindTableCell {
		code = strings.ReplaceAll(code, `\|`, "|")
	}
	if d.Theme.Code.Open == "" {
		return "`" + code + "`" // With no colour, the ticks mark it.
	}
	return code
}

func (d document) target(destination, title []byte, reference *ast.ReferenceLink) string {
	if reference != nil && len(destination)+len(title) > maxRepeatedAddress {
		label := util.ToLinkReference(reference.Value)
		if d.shown[label] {
			return d.Theme.Dim.Paint(" [" + label + "]")
		}
		d.shown[label] = true
	}
	return d.Theme.Dim.Paint(" (" + address(destination, title) + ")")
}

func address(destination, title []byte) string {
	if len(title) == 0 {
		return string(destination)
	}
	return string(destination) + ` "` + string(title) + `"`
}

// layer lays one style over another. It adds none twice, so nesting has a bound.
func layer(under, over theme.Style) theme.Style {
	if strings.Contains(under.Open, over.Open) {
		return under
	}
	return theme.Style{Open: under.Open + over.Open, Close: over.Close}
}
