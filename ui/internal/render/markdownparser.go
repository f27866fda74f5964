package render

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Goldmark takes quadratic time on some input. These limits keep it linear, and
// what lies past them is shown as written.
const (
	maxMarkdownBytes = 256 << 10
	// maxNesting counts a quote as one level, and a list with its item as two.
	maxNesting = 24
	// maxMarkup is how many marks of one kind are tried in a paragraph.
	maxMarkup = 400
	// maxDefinitionLines is the longest paragraph that may define links.
	maxDefinitionLines = 200
)

// markdownParser has no parsers for HTML, which therefore stays text.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), shallow{parser.NewListParser()}, parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			shallow{parser.NewBlockquoteParser()}, parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			limit(extension.NewTaskCheckBoxParser()), limit(parser.NewCodeSpanParser()), limit(parser.NewLinkParser()),
			limit(strictDelimiters{parser.NewEmphasisParser()}), limit(strictDelimiters{extension.NewStrikethroughParser()}),
		)...),
		parser.WithParagraphTransformers(inOrder(
			transformIf{parser.LinkReferenceParagraphTransformer, isShort}, transformIf{extension.NewTableParagraphTransformer(), isDense},
		)...),
	)
})

func inOrder(parsers ...any) []util.PrioritizedValue {
	values := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		values[i] = util.Prioritized(p, i)
	}
	return values
}

// shallow opens no block deeper than maxNesting.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader mdtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// limited gives up on a block after maxMarkup tries.
type limited struct {
	parser.InlineParser
	tries parser.ContextKey
}

func limit(p parser.InlineParser) limited { return limited{p, parser.NewContextKey()} }

func (l limited) Parse(parent ast.Node, block mdtext.Reader, pc parser.Context) ast.Node {
	tries, _ := pc.Get(l.tries).(int)
	if tries == maxMarkup {
		return nil
	}
	pc.Set(l.tries, tries+1)
	return l.InlineParser.Parse(parent, block, pc)
}

func (l limited) CloseBlock(parent ast.Node, block mdtext.Reader, pc parser.Context) {
	pc.Set(l.tries, 0)
	if closer, ok := l.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// strictDelimiters departs from CommonMark for the sake of code in prose:
// a*b*c, *.go, src/**, ~/x and __init__ keep their marks.
type strictDelimiters struct{ parser.InlineParser }

func (s strictDelimiters) Parse(parent ast.Node, block mdtext.Reader, pc parser.Context) ast.Node {
	node := s.InlineParser.Parse(parent, block, pc)
	d, ok := node.(*parser.Delimiter)
	if !ok {
		return node
	}
	src, before, after := block.Source(), byte(' '), byte(' ')
	if d.Segment.Start > 0 {
		before = src[d.Segment.Start-1]
	}
	if d.Segment.Stop < len(src) {
		after = src[d.Segment.Stop]
	}
	switch {
	case d.Char == '_':
		d.CanOpen, d.CanClose = d.CanOpen && d.Length == 1, d.CanClose && d.Length == 1
	case d.Char == '~' && d.Length != 2, d.Length > 3:
		d.CanOpen, d.CanClose = false, false
	default:
		d.CanOpen = !isAlphanumeric(before) && before != '/' && !strings.ContainsRune(" \n/,)", rune(after)) && (after != '.' || d.Length > 1)
		d.CanClose = !isAlphanumeric(after) && !strings.ContainsRune(" \n/", rune(before))
	}
	return d
}

type transformIf struct {
	parser.ParagraphTransformer
	holds func(lines *mdtext.Segments, src []byte) bool
}

func (t transformIf) Transform(node *ast.Paragraph, reader mdtext.Reader, pc parser.Context) {
	if t.holds(node.Lines(), reader.Source()) {
		t.ParagraphTransformer.Transform(node, reader, pc)
	}
}

func isShort(lines *mdtext.Segments, _ []byte) bool { return lines.Len() <= maxDefinitionLines }

// isDense rules out a wide header over many short rows, each of which would be
// filled up with empty cells.
func isDense(lines *mdtext.Segments, src []byte) bool {
	columns, size := 0, 0
	for _, line := range lines.Sliced(0, lines.Len()) {
		columns, size = max(columns, bytes.Count(line.Value(src), []byte("|"))), size+line.Len()
	}
	return columns > 0 && columns*lines.Len() <= 2*size
}
