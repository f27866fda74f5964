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
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
	"github.com/fanloft/fanloft/runner/workspace"
)

// maxFixtureBytes is lux's limit, and half of what Linux takes in a variable.
const maxFixtureBytes = 64 << 10

func (p *planner) files(entries []opt[fileEntry]) []workspace.File {
	var files []workspace.File
	for _, item := range entries {
		e := item.Value
		switch {
		case item.Bad:
			continue
		case e.From.Set == e.Content.Set || e.From.Set && e.From.Value == "":
			p.Add(item.Line, "a file has either from or content")
			continue
		case e.Content.Set && (!e.To.Set || filepath.Clean(e.To.Value) == "."):
			p.Add(item.Line, "a file with content needs to, its path in the workspace")
			continue
		}
		file := workspace.File{To: filepath.Clean(e.To.Value), Content: e.Content.Value}
		if e.From.Set {
			file.From = p.path(e.From.Value)
			info := p.stat("from", e.From)
			if !e.To.Set {
				file.To = filepath.Base(file.From)
			} else if info != nil && !info.IsDir() && (file.To == "." || strings.HasSuffix(e.To.Value, "/")) {
				file.To = filepath.Join(file.To, filepath.Base(file.From))
			}
		}
		if !filepath.IsLocal(file.To) {
			p.Add(e.To.LineOr(item.Line), "to must be a path inside the workspace, not %s", quote(file.To))
		}
		files = append(files, file)
	}
	return files
}

func (p *planner) artifacts(globs []name) []string {
	var all []string
	for _, glob := range globs {
		switch {
		case glob.Bad:
		case !filepath.IsLocal(glob.Value):
			p.Add(glob.Line, "artifacts must be inside the workspace, not %s", quote(glob.Value))
		case !doublestar.ValidatePattern(glob.Value):
			p.Add(glob.Line, "the glob %s has a bracket or brace that does not close", quote(glob.Value))
		default:
			all = append(all, filepath.Clean(glob.Value))
		}
	}
	return all
}

// fixtures encodes the values of the run that own does not replace, then own.
func (p *planner) fixtures(own opt[table[*yaml.Node]]) drivers.JSON {
	replaced := map[string]bool{}
	for _, row := range own.Value {
		replaced[row.Key] = true
	}
	var rows table[*yaml.Node]
	for _, row := range p.runFixtures.Value {
		if !replaced[row.Key] {
			rows = append(rows, row)
		}
	}
	if rows = append(rows, own.Value...); len(rows) == 0 {
		return nil
	}
	w := fixtureWriter{file: p.File}
	w.each('[', ']', len(rows), func(i int) {
		w.WriteString(`{"name":`)
		w.text(rows[i].Key)
		w.WriteString(`,"value":`)
		w.value(rows[i].Value)
		w.WriteByte('}')
	})
	if w.Len() > maxFixtureBytes {
		p.Add(own.Line, "fixtures are over %d KiB as JSON; put large data in files", maxFixtureBytes>>10)
	}
	return w.Bytes()
}

// A fixtureWriter turns YAML into JSON, and gives up once past the limit.
type fixtureWriter struct {
	bytes.Buffer
	file *yamlfile.File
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
	truth, isBool := yamlfile.ReadBool(node.Value)
	tag := node.ShortTag()
	switch {
	case node.Kind == yaml.SequenceNode:
		w.each('[', ']', len(node.Content), func(i int) { w.value(yamlfile.Resolve(node.Content[i])) })
	case node.Kind == yaml.MappingNode:
		var keys []string
		var values []*yaml.Node
		for key, value := range w.file.Members(node) {
			keys, values = append(keys, key), append(values, value)
		}
		w.each('{', '}', len(keys), func(i int) {
			w.text(keys[i])
			w.WriteByte(':')
			w.value(values[i])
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
