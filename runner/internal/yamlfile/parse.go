package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	maxItems = 100_000
	// These three hold with every alias written out.
	maxValues    = 2_000_000
	maxTextBytes = 256 << 20
	maxDepth     = 100
)

// A Format is a kind of file.
type Format struct {
	// Name is what messages call such a file, as in "a case file".
	Name   string
	MaxMiB int
	// Lenient takes the last of repeated keys, the first of several documents,
	// and an empty value as false or as the text that is written.
	Lenient bool
}

// Read returns the content of a file, unless it is too large.
func (f Format) Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, Cause(err))
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(f.MaxMiB)<<20+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, Cause(err))
	}
	if len(data) > f.MaxMiB<<20 {
		return nil, fmt.Errorf("%s: %s may be at most %d MiB", path, f.Name, f.MaxMiB)
	}
	return data, nil
}

// Cause drops the name of the system call from an error about a file.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// parse returns the one document in data, which is safe to walk through its
// aliases. It is nil if data is empty, or has a mistake.
func parse(data []byte, f *File) *yaml.Node {
	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil
		case errors.Is(err, io.EOF), root != nil && f.format.Lenient:
			return measured(root, f)
		case err != nil:
			line, why := syntaxError(err, data)
			f.Add(line, "%s", why)
			return nil
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			f.Add(document.Line, "a second YAML document starts here; %s holds one", f.format.Name)
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(err error, data []byte) (line int, why string) {
	loadErr, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return 1, err.Error()
	}
	line, why = loadErr.Mark.Line, loadErr.Message
	if loadErr.Stage == yaml.ReaderStage {
		line = 1 + bytes.Count(data[:min(loadErr.Mark.Index, len(data))], []byte("\n"))
		return line, why + "; save the file as UTF-8 text"
	}
	line = max(line, 1)
	// The parser stumbles over these at the next key, on the line after.
	for _, near := range []int{line, line - 1} {
		if strings.Contains(lineAt(data, near), ":\u00a0") {
			return near, "a no-break space follows the colon; type a plain space"
		}
		if strings.HasPrefix(strings.TrimSpace(lineAt(data, near)), "//") {
			return near, "a comment starts with #, not //"
		}
	}
	switch text := strings.TrimLeft(lineAt(data, line), " "); {
	case strings.HasPrefix(text, "```"):
		why = "a Markdown code fence is not YAML; delete this line"
	case strings.Contains(why, "invalid Unicode character escape") && strings.Contains(strings.ToLower(text), `\ud`):
		why = `YAML has no surrogate pairs such as \ud83d\ude00; write the character itself`
	case strings.HasPrefix(text, "\t") && !bytes.HasPrefix(data, []byte("{")): // JSON may have tabs
		why = "a tab is used to indent; YAML takes only spaces"
	case strings.HasPrefix(why, "unknown anchor"), strings.Contains(loadErr.ContextMsg, "alias"):
		why += "; put quotes round a pattern that starts with *"
	case strings.HasPrefix(why, "mapping values are not allowed"):
		why = `a key cannot start here; check the indentation, and put quotes round text that holds ": "`
	case loadErr.ContextMark.Line > 0 && loadErr.ContextMark.Line != line:
		why += fmt.Sprintf(" (%s that starts on line %d)", loadErr.ContextMsg, loadErr.ContextMark.Line)
	case loadErr.ContextMsg != "":
		why += fmt.Sprintf(" (%s)", loadErr.ContextMsg)
	}
	return line, why
}

// lineAt returns a line of data, counting from 1.
func lineAt(data []byte, line int) string {
	for text := range bytes.Lines(data) {
		if line--; line == 0 {
			return string(text)
		}
	}
	return ""
}

// A size is how much a node holds with every alias written out.
type size struct{ values, text, depth int }

// measured returns root if it is within the limits. Each anchor is measured
// once, so an alias bomb costs no more than its text.
func measured(root *yaml.Node, f *File) *yaml.Node {
	anchors := map[*yaml.Node]size{}
	var measure func(node *yaml.Node) (size, bool)
	measure = func(node *yaml.Node) (size, bool) {
		if node.Kind == yaml.AliasNode {
			total, complete := anchors[node.Alias]
			if !complete {
				f.Add(node.Line, "the alias %s stands inside its own anchor", Quote(node.Value))
			}
			return total, complete
		}
		total := size{values: 1, text: len(node.Value)}
		for _, child := range node.Content {
			part, ok := measure(child)
			if !ok {
				return total, false
			}
			total = size{total.values + part.values, total.text + part.text, max(total.depth, part.depth+1)}
			if why := total.excess(); why != "" {
				f.Add(child.Line, "the file holds more than %s, with its aliases written out", why)
				return total, false
			}
		}
		if node.Anchor != "" {
			anchors[node] = total
		}
		return total, true
	}
	if _, ok := measure(root); !ok {
		return nil
	}
	return root
}

func (s size) excess() string {
	switch {
	case s.values > maxValues:
		return fmt.Sprintf("%d values", maxValues)
	case s.text > maxTextBytes:
		return fmt.Sprintf("%d MiB of text", maxTextBytes>>20)
	case s.depth > maxDepth:
		return fmt.Sprintf("%d levels of nesting", maxDepth)
	}
	return ""
}

// Resolve follows an alias.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

type pair struct {
	key   string
	line  int
	value *yaml.Node
}

// pairs lists a mapping's own keys, then those that its merge keys add. Keys
// are the same if they are after normalise.
func pairs(mapping *yaml.Node, normalise func(string) string, f *File) []pair {
	var all []pair
	var merged []*yaml.Node
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value, line := Resolve(mapping.Content[i]), Resolve(mapping.Content[i+1]), mapping.Content[i].Line
		first, repeated := lines[normalise(key.Value)]
		switch {
		case key.Kind != yaml.ScalarNode:
			f.Add(line, "a key must be text, not %s", describe(key))
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case repeated && f.format.Lenient:
			all = append(all, pair{key.Value, line, value})
		case repeated:
			f.Add(line, "the key %s is given twice, first on line %d", Quote(key.Value), first)
		default:
			lines[normalise(key.Value)] = line
			all = append(all, pair{key.Value, line, value})
		}
	}
	for _, source := range merged {
		if Resolve(source).Kind != yaml.MappingNode {
			f.Add(source.Line, "<< merges mappings, not %s", describe(Resolve(source)))
			continue
		}
		for _, inherited := range pairs(Resolve(source), normalise, f) {
			if _, overridden := lines[normalise(inherited.key)]; !overridden {
				lines[normalise(inherited.key)] = inherited.line
				all = append(all, inherited)
			}
		}
	}
	return all
}

// Members yields the keys and values of a mapping, with those that it merges.
func (f *File) Members(mapping *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for _, member := range pairs(mapping, verbatim, f) {
			if !yield(member.key, member.value) {
				return
			}
		}
	}
}

func verbatim(key string) string { return key }

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	default:
		return Quote(node.Value)
	}
}
