package answerer

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"

	"github.com/fanloft/fanloft/drivers"
)

// Limits on a script. The last two hold with its aliases written out.
const (
	maxScriptBytes   = 4 << 20
	maxExpandedBytes = 16 << 20
	maxScriptDepth   = 100
)

// A scriptError is a fault at a line of a script.
type scriptError struct {
	line    int
	message string
}

func (e *scriptError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.message) }

func faultAt(node *yaml.Node, format string, args ...any) error {
	return &scriptError{max(node.Line, 1), fmt.Sprintf(format, args...)}
}

// LoadScript reads a YAML list of answers in the format of lux's fixtures.
func LoadScript(path string) (*Script, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the script of answers: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxScriptBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the script of answers: %w", err)
	}
	if len(content) > maxScriptBytes {
		return nil, fmt.Errorf("%s: a script of answers may be %d MiB at most", path, maxScriptBytes>>20)
	}
	script, err := parseScript(content)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	script.Path, script.Sum = path, fmt.Sprintf("%x", sha256.Sum256(content))
	return script, nil
}

func parseScript(content []byte) (*Script, error) {
	var documents []yaml.Node
	if err := yaml.Load(content, &documents, yaml.WithAllDocuments()); err != nil {
		return nil, syntaxFault(err, content)
	}
	if len(documents) > 1 {
		return nil, faultAt(&documents[1], "a script is one YAML document: remove the ---")
	}
	list := &yaml.Node{}
	if len(documents) == 1 {
		list = &documents[0]
	}
	if list.Kind == yaml.DocumentNode && len(list.Content) == 1 {
		list = list.Content[0]
	}
	if list.Kind != yaml.SequenceNode {
		return nil, faultAt(list, `a script is a list of entries, each starting "- match:" or "- default:"`)
	}
	script, room := &Script{}, maxExpandedBytes
	for _, node := range list.Content {
		if !fits(node, &room, 0) {
			return nil, faultAt(node, "with its aliases written out, the script passes %d MiB or %d levels", maxExpandedBytes>>20, maxScriptDepth)
		}
		if err := script.add(node); err != nil {
			return nil, err
		}
	}
	return script, nil
}

// yamlFault rewords an error of the YAML library, which is at near if it does not say.
func yamlFault(err error, near int) *scriptError {
	if all, ok := errors.AsType[*yaml.LoadErrors](err); ok && len(all.Errors) > 0 {
		err = all.Errors[0]
	}
	if one, ok := errors.AsType[*yaml.LoadError](err); ok {
		return &scriptError{cmp.Or(one.Mark.Line, near), one.Message}
	}
	return &scriptError{near, err.Error()}
}

func syntaxFault(err error, content []byte) error {
	fault := yamlFault(err, 1)
	lines := strings.SplitN(string(content), "\n", fault.line+1)
	if fault.line <= len(lines) && strings.HasPrefix(strings.TrimLeft(lines[fault.line-1], " "), "\t") {
		fault.message = "this line is indented with a tab; YAML takes only spaces"
	}
	return fault
}

// fits takes the size of node from room, and reports whether there was enough.
func fits(node *yaml.Node, room *int, depth int) bool {
	const bytesPerNode = 8
	if *room -= bytesPerNode + len(node.Value); *room < 0 || depth > maxScriptDepth {
		return false
	}
	if node.Alias != nil {
		return fits(node.Alias, room, depth+1)
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !fits(child, room, depth+1) })
}

// A mapping holds the values of a YAML mapping by key, with aliases followed.
type mapping map[string]*yaml.Node

func readMapping(node *yaml.Node, what string, keys ...string) (mapping, error) {
	if node = cmp.Or(node.Alias, node); node.Kind != yaml.MappingNode {
		return nil, faultAt(node, "%s takes the keys %s", what, strings.Join(keys, ", "))
	}
	var values map[string]yaml.Node
	if err := node.Decode(&values); err != nil {
		return nil, yamlFault(err, node.Line)
	}
	m := mapping{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if !slices.Contains(keys, key) {
			return nil, faultAt(&value, "unknown key %q: %s takes %s", key, what, strings.Join(keys, ", "))
		}
		m[key] = cmp.Or(value.Alias, &value)
	}
	// The library drops a key that is null, and with it a condition.
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].ShortTag() == "!!null" {
			return nil, faultAt(node.Content[i], "a key is missing: %s takes %s", what, strings.Join(keys, ", "))
		}
	}
	return m, nil
}

// checkText reports the first of those keys that has something else than text.
func (m mapping) checkText(keys ...string) error {
	for _, key := range keys {
		if node := m[key]; node != nil && (node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null") {
			return faultAt(node, "%s must be text", key)
		}
	}
	return nil
}

func (m mapping) text(key string) string {
	if node := m[key]; node != nil {
		return node.Value
	}
	return ""
}

var (
	bodyKeys  = []string{"answer", "approved", "reason", "payload"}
	matchKeys = []string{"kind", "id", "question_contains", "question_matches", "request_contains"}
)

func (s *Script) add(node *yaml.Node) error {
	m, err := readMapping(node, "an entry", append([]string{"match", "default"}, bodyKeys...)...)
	switch {
	case err != nil:
		return err
	case m["default"] != nil && len(m) == 1:
		if m, err = readMapping(m["default"], "default", bodyKeys...); err != nil {
			return err
		}
		e, err := readBody(node, m)
		s.defaults = append(s.defaults, e)
		return err
	case m["match"] == nil || m["default"] != nil:
		return faultAt(node, "an entry is either a match with its answer beside it, or a default with its answer inside")
	}
	e, err := readBody(node, m)
	if err == nil {
		err = e.readMatch(m["match"])
	}
	s.matches = append(s.matches, e)
	return err
}

func readBody(node *yaml.Node, m mapping) (entry, error) {
	e := entry{text: m.text("answer"), reason: m.text("reason")}
	answer, approved, payload := m["answer"], m["approved"], m["payload"]
	switch {
	case m["reason"] != nil && approved == nil:
		return e, faultAt(m["reason"], "reason goes with approved")
	case answer != nil && approved == nil && payload == nil:
		e.kind = drivers.Ask
	case approved != nil && answer == nil && payload == nil:
		if approved.ShortTag() != "!!bool" {
			return e, faultAt(approved, "approved must be true or false")
		}
		e.kind, e.approved = drivers.Approve, strings.EqualFold(approved.Value, "true")
	case payload != nil && answer == nil && approved == nil:
		var value any
		err := payload.Decode(&value)
		if err != nil {
			return e, yamlFault(err, payload.Line)
		}
		if e.payload, err = json.Marshal(value, json.Deterministic(true)); err != nil {
			return e, faultAt(payload, "payload has a key or value that JSON cannot hold")
		}
		e.kind = drivers.Custom
	default:
		return e, faultAt(node, "an entry needs exactly one of answer, approved and payload")
	}
	return e, m.checkText("answer", "reason")
}

// readMatch adds the conditions to an entry whose body has been read.
func (e *entry) readMatch(node *yaml.Node) error {
	m, err := readMapping(node, "match", matchKeys...)
	if err != nil {
		return err
	}
	if err := m.checkText(matchKeys...); err != nil {
		return err
	}
	kind := drivers.PromptType(strings.ToLower(m.text("kind")))
	if m["kind"] != nil && kind != drivers.Ask && kind != drivers.Approve && kind != drivers.Custom {
		return faultAt(m["kind"], "kind must be ask, approve or custom, not %q", m.text("kind"))
	}
	for _, needs := range []struct {
		key  string
		kind drivers.PromptType
	}{{"kind", kind}, {"question_contains", drivers.Ask}, {"question_matches", drivers.Ask}, {"request_contains", drivers.Approve}} {
		if m[needs.key] != nil && needs.kind != e.kind {
			return faultAt(m[needs.key], "%s picks %s prompts, but the entry answers %s prompts", needs.key, needs.kind, e.kind)
		}
	}
	e.id, e.contains = m.text("id"), m.text("question_contains")+m.text("request_contains")
	if source := m["question_matches"]; source != nil {
		if e.pattern, err = regexp.Compile(source.Value); err != nil {
			return faultAt(source, "question_matches takes RE2 syntax, without lookaround or backreferences: %v", err)
		}
	}
	return nil
}
