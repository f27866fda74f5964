package render

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A value is parsed JSON that keeps its order, its numbers as they were written
// and any name that comes twice.
type value struct {
	name     string // if it is a member of an object
	kind     jsontext.Kind
	text     string
	children []value
}

func parseJSON(data drivers.JSON) (value, bool) {
	options := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	if !data.IsValid(options...) {
		return value{}, false
	}
	return readValue(jsontext.NewDecoder(bytes.NewBuffer(data), options...)), true
}

// readValue cannot fail, since its input is known to be valid.
func readValue(dec *jsontext.Decoder) value {
	token, _ := dec.ReadToken()
	v := value{kind: token.Kind(), text: token.String()}
	if !v.isContainer() {
		return v
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		var name string
		if v.kind == '{' {
			name = readValue(dec).text
		}
		child := readValue(dec)
		child.name = name
		v.children = append(v.children, child)
	}
	_, _ = dec.ReadToken()
	return v
}

func (v value) isContainer() bool { return v.kind == '{' || v.kind == '[' }
func (v value) isBlock() bool     { return v.kind == '"' && strings.Contains(v.text, "\n") }
func (v value) isTall() bool      { return len(v.children) > 0 || v.isBlock() }

func (v value) closer() string {
	if v.kind == '{' {
		return "}"
	}
	return "]"
}

// JSON shows a value indented, with a string of several lines as a block. What
// is not valid is shown as it stands.
func (r Renderer) JSON(data drivers.JSON, w int) []string {
	if len(data) == 0 {
		return nil
	}
	v, ok := parseJSON(data)
	if !ok {
		return r.within(text.WrapExact(r.exact(r.Theme.Text, string(data)), w), w)
	}
	p := jsonPrinter{Renderer: r, width: w}
	p.print(v, 0, "", "")
	return r.within(p.lines, w)
}

type jsonPrinter struct {
	Renderer
	width int
	lines []string
}

var jsonEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\t", `\t`, "\n", `\n`)

// print writes v between a label and a comma, either of which may be empty.
func (p *jsonPrinter) print(v value, depth int, label, comma string) {
	th := p.Theme
	margin := text.Spaces(min(2*depth, p.width/2))
	if v.isBlock() {
		if label != "" {
			p.line(margin, label)
		}
		edge := margin + th.Border.Paint(th.Glyphs.Vertical) + " "
		for line := range strings.SplitSeq(v.text, "\n") {
			p.lines = append(p.lines, p.code(edge, p.exact(th.String, line), p.width)...)
		}
		if label == "" && comma != "" {
			p.line(margin, comma) // or two blocks in a list would read as one
		}
		return
	}
	if flat, ok := p.flat(v, p.width-len(margin)-text.Width(label+comma)); ok {
		p.line(margin, label+flat+comma)
		return
	}
	p.line(margin, label+th.Dim.Paint(v.text))
	for i, child := range v.children {
		var name, separator string
		if v.kind == '{' {
			name = p.exact(th.Accent, `"`+jsonEscaper.Replace(child.name)+`"`) + th.Dim.Paint(":") + " "
		}
		if i < len(v.children)-1 {
			separator = th.Dim.Paint(",")
		}
		p.print(child, depth+1, name, separator)
	}
	p.line(margin, th.Dim.Paint(v.closer())+comma)
}

func (p *jsonPrinter) line(margin, body string) {
	if len(margin) < 2 {
		p.lines = append(p.lines, text.WrapExact(margin+body, p.width)...)
		return
	}
	p.lines = append(p.lines, p.code(margin, body, p.width)...)
}

// flat writes on one line a scalar, an empty container, or a list of those if
// it fits in room.
func (p *jsonPrinter) flat(v value, room int) (string, bool) {
	th := p.Theme
	switch {
	case v.kind == '"':
		return p.exact(th.String, `"`+jsonEscaper.Replace(v.text)+`"`), true
	case v.kind == '0':
		return th.Number.Paint(v.text), true
	case !v.isContainer():
		return th.Keyword.Paint(v.text), true
	case len(v.children) == 0:
		return th.Dim.Paint(v.text + v.closer()), true
	case v.kind == '{' || len(v.children) > room || slices.ContainsFunc(v.children, value.isTall):
		return "", false
	}
	items := make([]string, len(v.children))
	for i, child := range v.children {
		items[i], _ = p.flat(child, room)
	}
	list := th.Dim.Paint("[") + strings.Join(items, th.Dim.Paint(",")+" ") + th.Dim.Paint("]")
	return list, text.Width(list) <= room
}
