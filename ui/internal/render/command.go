package render

import (
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fanloft/fanloft/theme"
)

// The shell parser recurses as deep as its input nests, so a command with more
// bytes or brackets than this is shown without colour.
const (
	maxShellBytes = 64 << 10
	maxBrackets   = 2000
)

// Command shows every byte of a shell command, after a prompt sign.
func (r Renderer) Command(cmd string, w int) []string {
	var lines []string
	margin := r.Theme.Dim.Paint("$") + " "
	for _, line := range splitStyled(r.shell(strings.TrimSuffix(cmd, "\n"))) {
		lines = append(lines, r.code(margin, line, w)...)
		margin = "  "
	}
	return r.within(lines, w)
}

// shell paints the source itself, and never prints the tree, so that a mistake
// in colouring cannot change what is shown.
func (r Renderer) shell(src string) string {
	tooBig := len(src) > maxShellBytes || strings.Count(src, "(")+strings.Count(src, "{") > maxBrackets
	// The parser reads CR and NUL otherwise than a shell does, and could dim
	// live code as a comment.
	if tooBig || strings.ContainsAny(src, "\r\x00") {
		return r.exact(r.Theme.Text, src)
	}
	c := canvas{r.Theme, src, make([]*theme.Style, len(src))}
	c.fill(0, len(src), &r.Theme.Text)
	if file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(src), ""); err == nil {
		syntax.Walk(file, func(node syntax.Node) bool {
			c.paintWords(node)
			c.paintStructure(node)
			return true
		})
	}
	c.markFalseContinuations()

	var out strings.Builder
	for start, i := 0, 1; i <= len(src); i++ {
		if i == len(src) || c.styles[i] != c.styles[start] && utf8.RuneStart(src[i]) {
			out.WriteString(r.exact(*c.styles[start], src[start:i]))
			start = i
		}
	}
	return out.String()
}

// A canvas holds a style for each byte of a script.
type canvas struct {
	th     *theme.Theme
	src    string
	styles []*theme.Style
}

func (c canvas) fill(from, to int, style *theme.Style) {
	for i := max(from, 0); i < min(to, len(c.styles)); i++ {
		c.styles[i] = style
	}
}

func (c canvas) span(from, to syntax.Pos, style *theme.Style) {
	c.fill(int(from.Offset()), int(to.Offset()), style)
}

func (c canvas) token(at syntax.Pos, token string, style *theme.Style) {
	if start := int(at.Offset()); at.IsValid() && start <= len(c.src) && strings.HasPrefix(c.src[start:], token) {
		c.fill(start, start+len(token), style)
	}
}

// keywords paints whichever reserved word stands at each position.
func (c canvas) keywords(positions ...syntax.Pos) {
	for _, at := range positions {
		if rest := c.src[min(int(at.Offset()), len(c.src)):]; at.IsValid() {
			word := rest[:len(rest)-len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz"))]
			c.token(at, word, &c.th.Keyword)
		}
	}
}

// literals paints the fixed parts of a word. Its expansions paint themselves.
func (c canvas) literals(parts []syntax.WordPart, style *theme.Style) {
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			c.span(lit.Pos(), lit.End(), style)
		}
	}
}

func (c canvas) paintWords(node syntax.Node) {
	th := c.th
	switch n := node.(type) {
	case *syntax.CallExpr:
		for i, word := range n.Args {
			if i == 0 {
				c.literals(word.Parts, &th.Program)
			} else if lit, ok := word.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(lit.Value, "-") {
				flag, _, _ := strings.Cut(lit.Value, "=")
				c.token(lit.Pos(), flag, &th.Flag)
			}
		}
	case *syntax.DeclClause:
		c.span(n.Variant.Pos(), n.Variant.End(), &th.Program)
	case *syntax.Assign:
		if n.Name != nil {
			c.span(n.Name.Pos(), n.Name.End(), &th.Variable)
		}
	case *syntax.SglQuoted:
		c.span(n.Pos(), n.End(), &th.String)
	case *syntax.DblQuoted:
		c.token(n.Left, `"`, &th.String)
		c.literals(n.Parts, &th.String)
		c.token(n.Right, `"`, &th.String)
	case *syntax.ParamExp:
		c.token(n.Dollar, "$", &th.Variable)
		c.token(n.Dollar, "${", &th.Variable)
		if n.Param != nil {
			c.span(n.Param.Pos(), n.Param.End(), &th.Variable)
		}
		c.token(n.Rbrace, "}", &th.Variable)
	case *syntax.Comment:
		c.span(n.Pos(), n.End(), &th.Comment)
	}
}

// paintStructure marks where one command ends and another starts, which is
// what a reader must not miss.
func (c canvas) paintStructure(node syntax.Node) {
	operator := &c.th.Operator
	switch n := node.(type) {
	case *syntax.Stmt:
		c.token(n.Semicolon, ";", operator)
		c.token(n.Semicolon, "&", operator)
	case *syntax.BinaryCmd:
		c.token(n.OpPos, n.Op.String(), operator)
	case *syntax.Redirect:
		c.token(n.OpPos, n.Op.String(), operator)
		if n.Hdoc != nil {
			c.literals(n.Hdoc.Parts, &c.th.String)
		}
	case *syntax.CmdSubst:
		c.token(n.Left, "$(", operator)
		c.token(n.Right, ")", operator)
		c.token(n.Left, "`", operator)
		c.token(n.Right, "`", operator)
	case *syntax.ProcSubst:
		c.token(n.OpPos, n.Op.String(), operator)
		c.token(n.Rparen, ")", operator)
	case *syntax.Subshell:
		c.token(n.Lparen, "(", operator)
		c.token(n.Rparen, ")", operator)
	case *syntax.IfClause:
		c.keywords(n.Position, n.ThenPos, n.FiPos)
	case *syntax.WhileClause:
		c.keywords(n.WhilePos, n.DoPos, n.DonePos)
	case *syntax.ForClause:
		c.keywords(n.ForPos, n.DoPos, n.DonePos)
	case *syntax.WordIter:
		c.keywords(n.InPos)
	case *syntax.CaseClause:
		c.keywords(n.Case, n.In, n.Esac)
	}
}

// markFalseContinuations shows blanks after a line's last backslash. They make
// the next line a command of its own, where it looks like more arguments.
func (c canvas) markFalseContinuations() {
	start := 0
	for line := range strings.SplitSeq(c.src, "\n") {
		if visible := strings.TrimRight(line, " \t"); strings.HasSuffix(visible, `\`) {
			c.fill(start+len(visible), start+len(line), &c.th.Hidden)
		}
		start += len(line) + 1
	}
}
