package main

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
)

// The sizes of a picture, in pixels, and its own colours.
const (
	cellWidth, cellHeight = 9, 19
	baseline, margin      = 14, 12
	ink, paper            = "#d4d7de", "#16161a"
)

// strokes draws the lines of boxes, from a cell's top left. A font would leave gaps between them.
var strokes = map[string]string{
	"─": "m0 9.5h9", "│": "m4.5 0v19", "├": "m4.5 0v19m0-9.5h4.5", "└": "m4.5 0v9.5h4.5",
	"╭": "m4.5 19v-5q0-4.5 4.5-4.5", "╮": "m4.5 19v-5q0-4.5-4.5-4.5", "╰": "m4.5 0v5q0 4.5 4.5 4.5", "╯": "m4.5 0v5q0 4.5-4.5 4.5",
	"━": "m0 8.5h9m-9 1h9m-9 1h9", "╌": "m1 9h4m-4 1h4",
}

// A span is neighbouring cells of one style.
type span struct {
	style uv.Style
	x, y  int
	cells []string
}

// picture draws styled lines as SVG. Each character is placed by itself, so
// the grid holds in any font. So is each word, since some viewers read only the
// first of a list of places.
func picture(styled string, width int) []byte {
	lines := strings.Split(styled, "\n")
	screen := vt.NewEmulator(width, len(lines))
	_, _ = screen.WriteString(strings.Join(lines, "\r\n"))

	var svg bytes.Buffer
	w, h := width*cellWidth+2*margin, len(lines)*cellHeight+2*margin
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="Menlo,DejaVu Sans Mono,Consolas,monospace" font-size="15">`+"\n", w, h)
	fmt.Fprintf(&svg, `<rect width="%d" height="%d" rx="8" fill="%s"/>`+"\n", w, h, paper)
	for y := range lines {
		s := span{y: y}
		for x := range width {
			cell := screen.CellAt(x, y)
			if !cell.Style.Equal(&s.style) {
				s.draw(&svg)
				s = span{style: cell.Style, x: x, y: y}
			}
			s.cells = append(s.cells, cell.Content)
		}
		s.draw(&svg)
		svg.WriteString("\n")
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func (s span) draw(svg *bytes.Buffer) {
	left, top, colour := margin+s.x*cellWidth, margin+s.y*cellHeight, hex(s.style.Fg, ink)
	if s.style.Bg != nil {
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, left, top, len(s.cells)*cellWidth, cellHeight, hex(s.style.Bg, paper))
	}
	weight := ""
	if s.style.Attrs&uv.AttrBold != 0 {
		weight = ` font-weight="bold"`
	}
	var path, text, word string
	var places []string
	for i, content := range append(s.cells, " ") {
		if x := left + i*cellWidth; strokes[content] != "" {
			path += fmt.Sprintf("M%d %d%s", x, top, strokes[content])
		} else if strings.TrimSpace(content) != "" {
			word, places = word+html.EscapeString(content), append(places, fmt.Sprint(x))
			continue
		}
		if word != "" {
			text += fmt.Sprintf(`<tspan x="%s">%s</tspan>`, strings.Join(places, " "), word)
		}
		word, places = "", nil
	}
	if path != "" {
		fmt.Fprintf(svg, `<path d="%s" fill="none" stroke="%s"/>`, path, colour)
	}
	if text != "" {
		fmt.Fprintf(svg, `<text y="%d" fill="%s"%s>%s</text>`, top+baseline, colour, weight, text)
	}
}

func hex(c color.Color, otherwise string) string {
	if c == nil {
		return otherwise
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
