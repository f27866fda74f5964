package render

import (
	"path"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/fanloft/fanloft/theme"
)

// Chroma's lexers backtrack, so code past these limits stays without colour.
const (
	maxLexedLine  = 1000
	maxLexedBytes = 64 << 10 // of one message or set of changes
	maxLexingTime = time.Second
	maxRemembered = 1 << 20
)

// languages are the lexers in use. Some of the rarer ones can loop for ever on
// bad input, and an agent chooses both the language and the text.
var languages = []string{
	"bash", "c", "c#", "c++", "clojure", "cmake", "css", "dart", "docker", "elixir", "erlang", "go", "graphql", "groovy", "haskell",
	"hcl", "html", "ini", "java", "javascript", "json", "jsx", "julia", "kotlin", "lua", "makefile", "nix", "objective-c", "ocaml",
	"perl", "php", "powershell", "protobuf", "python", "r", "ruby", "rust", "scala", "scss", "sql", "swift", "terraform", "toml",
	"typescript", "xml", "yaml", "zig",
}

// lexersByName has each lexer under its aliases and its file patterns, such as
// "*.go". Chroma's own search tries every pattern, which takes milliseconds.
var lexersByName = sync.OnceValue(func() map[string]chroma.Lexer {
	byName := map[string]chroma.Lexer{}
	for _, language := range languages {
		lexer := lexers.Get(language)
		for _, name := range append(append([]string{language}, lexer.Config().Aliases...), lexer.Config().Filenames...) {
			if name = strings.ToLower(name); byName[name] == nil {
				byName[name] = lexer
			}
		}
	}
	return byName
})

// lexerFor returns the lexer for a language or a file, or nil.
func lexerFor(name string) chroma.Lexer {
	name = strings.ToLower(path.Base(name))
	for _, key := range []string{name, "*" + path.Ext(name), "*." + name} {
		if lexer := lexersByName()[key]; lexer != nil {
			return lexer
		}
	}
	return nil
}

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

func classOf(token chroma.TokenType) class {
	switch {
	case token == chroma.KeywordType, token == chroma.NameClass, token == chroma.NameBuiltin:
		return typeName
	case token.InCategory(chroma.Keyword), token == chroma.OperatorWord, token.InSubCategory(chroma.CommentPreproc):
		return keyword
	case token == chroma.NameFunction, token == chroma.NameFunctionMagic, token == chroma.NameDecorator, token == chroma.NameTag:
		return function
	case token.InSubCategory(chroma.LiteralString):
		return stringLiteral
	case token.InSubCategory(chroma.LiteralNumber):
		return number
	case token.InCategory(chroma.Comment):
		return comment
	}
	return ordinary
}

// A highlighter holds what is left of the limits for one piece of work.
type highlighter struct {
	bytes    int
	deadline time.Time
}

func newHighlighter() *highlighter {
	return &highlighter{bytes: maxLexedBytes, deadline: time.Now().Add(maxLexingTime)}
}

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
	classes := h.lex(lexer, code.String())
	for i, line := range lines {
		byLine[i], classes = classes[:min(len(line), len(classes))], classes[min(len(line)+1, len(classes)):]
	}
	return byLine
}

type lexed struct {
	lexer chroma.Lexer
	code  string
}

// remembered spares lexing the same code again at each width, and for each
// piece of a message that is still streaming.
var remembered struct {
	sync.Mutex
	classes map[lexed][]class
	size    int
}

// lex only reads the lengths of the tokens, so a lexer cannot change the text.
func (h *highlighter) lex(lexer chroma.Lexer, code string) (classes []class) {
	remembered.Lock()
	defer remembered.Unlock()
	if known, ok := remembered.classes[lexed{lexer, code}]; ok || code == "" || time.Now().After(h.deadline) {
		return known
	}
	defer func() { _ = recover() }() // A lexer panics where it loses its way; the rest stays plain.
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return nil
	}
	for token := next(); token != chroma.EOF && strings.HasPrefix(code[len(classes):], token.Value); token = next() {
		if time.Now().After(h.deadline) {
			break
		}
		for range len(token.Value) {
			classes = append(classes, classOf(token.Type))
		}
	}
	if remembered.size += len(code); remembered.classes == nil || remembered.size > maxRemembered {
		remembered.classes, remembered.size = map[lexed][]class{}, len(code)
	}
	remembered.classes[lexed{lexer, code}] = classes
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
