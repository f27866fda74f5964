package review

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A comment is on a line, a hunk or a file. It stays with its anchor from one diff to
// the next. If that goes, it keeps the path and the quote that it last had.
type comment struct {
	// id tells it from the others on any screen.
	id     string
	text   string
	anchor anchor
	// where is the path with the lines, and quote what stands there.
	where string
	quote []string
}

// The most that a comment quotes.
const quotedLines, quotedBytes = 8, 200

func (c *comment) attach(rows []row, at int) {
	r := rows[at]
	c.anchor, c.where, c.quote = anchorAt(rows, at), r.path(), nil
	if c.where != safePath(c.where) {
		c.where = strconv.Quote(c.where)
	}
	switch {
	case r.kind == hunkRow || r.kind == lineRow && r.text[0] == '\\':
		c.where += ":" + lineRange(r.hunk)
		for line := range strings.Lines(r.hunk.Text) {
			if line[0] != ' ' && len(c.quote) < quotedLines {
				c.quote = append(c.quote, line)
			}
		}
	case r.kind == lineRow && r.text[0] == '-':
		c.where, c.quote = fmt.Sprintf("%s:%d (removed, was line %d)", c.where, max(r.new, 1), r.old), []string{r.text}
	case r.kind == lineRow:
		c.where, c.quote = fmt.Sprintf("%s:%d", c.where, r.new), []string{r.text}
	}
}

// withComments puts each comment on its row, or on one of its own at the end.
func withComments(rows []row, comments []*comment) []row {
	var outdated []row
	for _, c := range comments {
		if at, same := c.anchor.find(rows); same && rows[at].comment == nil {
			rows[at].comment = c
			c.attach(rows, at)
		} else {
			outdated = append(outdated, row{kind: outdatedRow, comment: c})
		}
	}
	return append(rows, outdated...)
}

// comment opens the comment at the cursor, or a new one.
func (r *review) comment(vc *view.Context) view.Request {
	if len(r.reader.rows) == 0 {
		return view.Tell("There is nothing to comment on.")
	}
	c, note := r.reader.current().comment, "To drop it, leave the field empty."
	if c == nil {
		c, note = &comment{id: rand.Text()}, "It is kept until "+vc.Keys.Mention(keys.SendComments)+" sends all of your comments."
		c.attach(r.reader.rows, r.reader.cursor)
	}
	return &view.Form{
		Title: "Comment on " + text.Line(c.where), Label: "Comment", Verb: "keep", Note: note, Start: c.text,
		Draft: fmt.Sprint("comment ", r.id, c.where),
		Submit: func(_ *view.Context, written string) (view.Request, error) {
			return r.changeComments(func() {
				r.comments = slices.DeleteFunc(r.comments, func(other *comment) bool { return other.id == c.id })
				if c.text = strings.TrimSpace(written); c.text != "" {
					r.comments = append(r.comments, c)
				}
			}), nil
		},
	}
}

// changeComments starts from what is saved, so that no screen undoes another's work.
func (r *review) changeComments(change func()) view.Request {
	r.load()
	change()
	r.arrange()
	if err := r.save(); err != nil {
		return view.Warn("the comments could not be saved, and last only while this screen is open: " + err.Error())
	}
	return nil
}

// sendComments forgets the comments only once the run has taken their message.
func (r *review) sendComments(vc *view.Context) view.Request {
	if len(r.comments) == 0 {
		return view.Tell("There are no comments to send. " + vc.Keys.Key(keys.Open) + " writes one.")
	}
	count := text.Count(len(r.comments), "comment")
	if why := r.cannotSend(vc); why != "" {
		return view.Confirm{
			Action: keys.SendComments, Verb: "copy", Lines: []string{why + " Copy the " + count + " to the clipboard instead?"},
			Then: view.Copy{Text: message(r.comments, "")},
		}
	}
	return &view.Form{
		Title: "Send " + count + " to " + r.name, Label: "Add", Verb: "send", Draft: fmt.Sprint("review ", r.id),
		Note: "They go as one message, with anything that you add here.",
		Submit: func(_ *view.Context, closing string) (view.Request, error) {
			if r.load() {
				r.arrange()
			}
			if len(r.comments) == 0 {
				return nil, errors.New("another screen has sent or dropped these comments")
			}
			sent := map[string]string{}
			for _, c := range r.comments {
				sent[c.id] = c.text
			}
			send := api.Send{Case: r.id.Case, Text: message(r.comments, closing)}
			return view.Do{Run: r.id.Run, Command: send, Then: func(*view.Context, api.Result) view.Request {
				return view.All{view.Tell("Sent " + text.Count(len(sent), "comment") + "."), r.changeComments(func() {
					r.comments = slices.DeleteFunc(r.comments, func(c *comment) bool { return sent[c.id] == c.text })
				})}
			}}, nil
		},
	}
}

func (r *review) cannotSend(vc *view.Context) string {
	switch run, c, _ := vc.Find(r.id); {
	case c == nil:
		return "The case is no longer there."
	case c.Replaced > 0:
		return "This is an earlier attempt, which takes no messages."
	case run.ReadOnly != "":
		return text.Sentence(run.ReadOnly)
	case run.Summary.NoSend != "":
		return text.Sentence(run.Summary.NoSend)
	case c.Status.Ended() && !c.CanContinue():
		return text.Sentence(c.WhyFinal())
	}
	return ""
}

// message puts comments into words for the agent, in the order of their files and lines.
func message(comments []*comment, closing string) string {
	var m strings.Builder
	fmt.Fprintf(&m, "I have reviewed the changes, and have %s.\n", text.Count(len(comments), "comment"))
	for _, c := range slices.SortedStableFunc(slices.Values(comments), func(a, b *comment) int {
		return cmp.Or(cmp.Compare(a.anchor.path, b.anchor.path), cmp.Compare(a.anchor.line, b.anchor.line))
	}) {
		m.WriteString("\n" + c.where + "\n")
		for _, line := range c.quote {
			line = strings.TrimRight(text.Clean(line), "\n")
			if len(line) > quotedBytes {
				line = strings.ToValidUTF8(line[:quotedBytes], "") + " [...]"
			}
			m.WriteString("> " + line + "\n")
		}
		m.WriteString(c.text + "\n")
	}
	return strings.TrimSpace(m.String() + "\n" + closing)
}
