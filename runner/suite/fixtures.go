package suite

import (
	"bytes"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/workspace"
)

// maxFixtureBytes is lux's limit, and half of what Linux takes in a variable.
const maxFixtureBytes = 64 << 10

func (p *planner) files(entries []opt[fileEntry]) []workspace.File {
	var files []workspace.File
	for _, item := range entries {
		e := item.value
		switch {
		case item.bad:
			continue
		case e.From.set == e.Content.set || e.From.set && e.From.value == "":
			p.add(item.line, "a file has either from or content")
			continue
		case e.Content.set && (!e.To.set || filepath.Clean(e.To.value) == "."):
			p.add(item.line, "a file with content needs to, its path in the workspace")
			continue
		}
		file := workspace.File{To: filepath.Clean(e.To.value), Content: e.Content.value}
		if e.From.set {
			file.From = p.path(e.From.value)
			info := p.stat("from", e.From)
			if !e.To.set {
				file.To = filepath.Base(file.From)
			} else if info != nil && !info.IsDir() && (file.To == "." || strings.HasSuffix(e.To.value, "/")) {
				file.To = filepath.Join(file.To, filepath.Base(file.From))
			}
		}
		if !filepath.IsLocal(file.To) {
			p.add(e.To.orLine(item.line), "to must be a path inside the workspace, not %s", quote(file.To))
		}
		files = append(files, file)
	}
	return files
}

func (p *planner) artifacts(globs []name) []string {
	var all []string
	for _, glob := range globs {
		switch {
		case glob.bad:
		case !filepath.IsLocal(glob.value):
			p.add(glob.line, "artifacts must be inside the workspace, not %s", quote(glob.value))
		case !doublestar.ValidatePattern(glob.value):
			p.add(glob.line, "the glob %s has a bracket or brace that does not close", quote(glob.value))
		default:
			all = append(all, filepath.Clean(glob.value))
		}
	}
	return all
}

// fixtures encodes the values of the run that own does not replace, then own.
func (p *planner) fixtures(own opt[table[*yaml.Node]]) drivers.JSON {
	replaced := map[string]bool{}
	for _, row := range own.value {
		replaced[row.key] = true
	}
	var rows table[*yaml.Node]
	for _, row := range p.runFixtures.value {
		if !replaced[row.key] {
			rows = append(rows, row)
		}
	}
	if rows = append(rows, own.value...); len(rows) == 0 {
		return nil
	}
	w := fixtureWriter{problems: p.problems}
	w.each('[', ']', len(rows), func(i int) {
		w.WriteString(`{"name":`)
		w.text(rows[i].key)
		w.WriteString(`,"value":`)
		w.value(rows[i].value)
		w.WriteByte('}')
	})
	if w.Len() > maxFixtureBytes {
		p.add(own.line, "fixtures are over %d KiB as JSON; put large data in files", maxFixtureBytes>>10)
	}
	return w.Bytes()
}

// A fixtureWriter turns YAML into JSON, and gives up once past the limit.
type fixtureWriter struct {
	bytes.Buffer
	problems *problems
}

func (w *fixtureWriter) each(opening, closing byte, n int, write func(i int)) {
	w.WriteByte(opening)
	for i := 0; i < n && w.Len() <= maxFixtureBytes; i++ {
		if i > 0 {
			w.WriteByte(',')
		}
		write(i)
	}
	w.WriteByte(closing)
}

func (w *fixtureWriter) text(text string) {
	// The only error is for invalid UTF-8, which the parser has refused.
	quoted, _ := jsontext.AppendQuote(w.AvailableBuffer(), text[:min(len(text), maxFixtureBytes)])
	w.Write(quoted)
}

func (w *fixtureWriter) value(node *yaml.Node) {
	truth, isBool := readBool(node.Value)
	tag := node.ShortTag()
	switch {
	case node.Kind == yaml.SequenceNode:
		w.each('[', ']', len(node.Content), func(i int) { w.value(resolve(node.Content[i])) })
	case node.Kind == yaml.MappingNode:
		members := pairs(node, verbatim, w.problems)
		w.each('{', '}', len(members), func(i int) {
			w.text(members[i].key)
			w.WriteByte(':')
			w.value(members[i].value)
		})
	case tag == "!!null":
		w.WriteString("null")
	case tag == "!!bool" && isBool:
		w.WriteString(strconv.FormatBool(truth))
	case (tag == "!!int" || tag == "!!float") && jsontext.Value(node.Value).Kind() == '0' && jsontext.Value(node.Value).IsValid():
		w.WriteString(node.Value)
	default: // with numbers that JSON would respell, such as the postcode 01234
		w.text(node.Value)
	}
}
