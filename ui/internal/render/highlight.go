package render

import (
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2"

	"github.com/fanloft/fanloft/theme"
)

// Code past these limits stays without colour.
const (
	maxLexedLine  = 1000
	maxLexedBytes = 64 << 10 // of one message or set of changes
)

// A class is the role of a byte of code.
type class byte

const (
	ordinary class = iota
	keyword
	typeName
	function
	stringLiteral
	number
	comment
)

var classOf = map[chroma.TokenType]class{
	chroma.Keyword: keyword, chroma.KeywordType: typeName, chroma.NameFunction: function, chroma.NameTag: function,
	chroma.String: stringLiteral, chroma.Number: number, chroma.Comment: comment,
}

// A highlighter counts what is left of the limit for one piece of work.
type highlighter struct{ bytes int }

func newHighlighter() *highlighter { return &highlighter{bytes: maxLexedBytes} }

// classify returns, for each line, the class of each byte. A line that was not
// lexed has fewer, or none.
func (h *highlighter) classify(lexer chroma.Lexer, lines []string) [][]class {
	byLine := make([][]class, len(lines))
	if lexer == nil {
		return byLine
	}
	var code strings.Builder
	for _, line := range lines {
		if len(line) > maxLexedLine || len(line) >= h.bytes {
			break
		}
		h.bytes -= len(line) + 1
		code.WriteString(line + "\n")
	}
	classes := lex(lexer, code.String())
	for i, line := range lines {
		byLine[i], classes = classes[:min(len(line), len(classes))], classes[min(len(line)+1, len(classes)):]
	}
	return byLine
}

// lex only reads the lengths of the tokens, so a lexer cannot change the text.
func lex(lexer chroma.Lexer, code string) []class {
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return nil
	}
	classes := make([]class, 0, len(code))
	// A token differs from the code where that is not valid UTF-8.
	for token := next(); token != chroma.EOF && strings.HasPrefix(code[len(classes):], token.Value); token = next() {
		classes = append(classes, slices.Repeat([]class{classOf[token.Type]}, len(token.Value))...)
	}
	return classes
}

// paintTokens paints each run of one class. Ordinary code takes the base style.
func (r Renderer) paintTokens(line string, classes []class, base theme.Style, paint func(theme.Style, string) string) string {
	if len(classes) < len(line) {
		return paint(base, line)
	}
	th := r.Theme
	styles := [...]theme.Style{
		ordinary: base, keyword: th.Keyword, typeName: th.Type, function: th.Function,
		stringLiteral: th.String, number: th.Number, comment: th.Comment,
	}
	var out strings.Builder
	for start, i := 0, 1; i <= len(line); i++ {
		if i == len(line) || classes[i] != classes[start] {
			out.WriteString(paint(styles[classes[start]], line[start:i]))
			start = i
		}
	}
	return out.String()
}

// classifyRows lexes the old and the new side of each hunk as a text of its own.
func (h *highlighter) classifyRows(file string, rows []row) [][]class {
	classes, lexer := make([][]class, len(rows)), lexerFor(file)
	for start, end := 0, 0; start < len(rows) && lexer != nil; start = end + 1 {
		for end = start; end < len(rows) && rows[end].kind != gap; {
			end++
		}
		for _, side := range []rowKind{removed, added} {
			var indexes []int
			var lines []string
			needed := side == added
			for i := start; i < end; i++ {
				if rows[i].kind == side || rows[i].kind == unchanged {
					indexes, lines, needed = append(indexes, i), append(lines, rows[i].text), needed || rows[i].kind == side
				}
			}
			if needed {
				for i, found := range h.classify(lexer, lines) {
					classes[indexes[i]] = found
				}
			}
		}
	}
	return classes
}
