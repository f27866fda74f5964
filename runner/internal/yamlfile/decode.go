package yamlfile

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// A field is one key of a struct.
type field struct {
	key   string
	tag   reflect.StructTag
	index []int
}

// A shape is the keys of such a struct.
type shape struct {
	fields      []field
	keys        []string
	short, rest *field
}

func shapeOf(t reflect.Type) *shape {
	s := &shape{}
	for _, member := range reflect.VisibleFields(t) {
		f := field{member.Tag.Get("key"), member.Tag, member.Index}
		switch f.key {
		case "":
		case "*":
			s.rest = &f
		default:
			s.fields, s.keys = append(s.fields, f), append(s.keys, f.key)
		}
		if _, short := f.tag.Lookup("short"); short {
			s.short = &f
		}
	}
	return s
}

// in returns a pointer to the field in a struct.
func (f field) in(record reflect.Value) any {
	return record.FieldByIndex(f.index).Addr().Interface()
}

func (f field) choices() []string {
	if enum := f.tag.Get("enum"); enum != "" {
		return strings.Split(enum, ",")
	}
	return nil
}

// bound reads the tag min or max.
func (f field) bound(tag string) (float64, bool) {
	limit, err := strconv.ParseFloat(f.tag.Get(tag), 64)
	return limit, err == nil
}

// Keys lists those of the struct T.
func Keys[T any]() []string { return shapeOf(reflect.TypeFor[T]()).keys }

type decoder struct {
	*File
	shapes map[reflect.Type]*shape
}

// Decode fills what out points at from the file's content, and notes its
// mistakes. It returns false if the content is empty or is not YAML.
func (f *File) Decode(content []byte, out any) bool {
	if line, limit := excessIn(content); limit != "" {
		f.Add(line, "the file holds more than %s", limit)
		return false
	}
	return !f.startsWrong(content, reflect.TypeOf(out).Elem()) && f.decode(content, out)
}

// startsWrong notes the mistakes at the start of a large file, which would take
// seconds and a gigabyte to parse. Most such files are of another kind altogether.
func (f *File) startsWrong(content []byte, grammar reflect.Type) bool {
	const largeFile, startValues = 1 << 20, 10_000
	if len(content) < largeFile || f.format.Lenient {
		return false
	}
	start, trial := opening(content, startValues), f.Fresh()
	if !trial.decode(start, reflect.New(grammar).Interface()) || trial.count == 0 {
		return false
	}
	for _, found := range trial.found {
		f.Add(found.line, "%s", found.cause)
	}
	f.Add(1+bytes.Count(start, []byte("\n")), "the rest of this large file is read once the mistakes before it are mended")
	return true
}

func (f *File) decode(content []byte, out any) bool {
	root := parse(content, f)
	if root != nil {
		f.content = content
		decoder{f, map[reflect.Type]*shape{}}.value(root, root.Line, out, field{key: f.format.Name})
		f.content, f.lines = nil, nil
	}
	return root != nil
}

// value decodes node, which is given on that line, into what out points at.
func (d decoder) value(node *yaml.Node, line int, out any, f field) {
	switch out := out.(type) {
	case marked:
		value, m := out.parts()
		before := d.count
		d.value(node, line, value, f)
		*m = Mark{Set: true, Bad: d.count > before, Line: line}
	case **yaml.Node:
		*out = node
	case listed:
		items, lone := out.slice()
		if *lone = node.Kind == yaml.ScalarNode && (!isNull(node) || d.format.Lenient && node.Value != ""); *lone {
			node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
		}
		d.value(node, line, items, f)
	case tabular:
		if d.expect(node, yaml.MappingNode, line, f, "a mapping of names to values") {
			for _, p := range pairs(node, verbatim, d.File) {
				d.value(p.value, p.line, out.add(p.key), field{key: Quote(p.key)})
			}
		}
	default:
		switch target := reflect.ValueOf(out).Elem(); target.Kind() {
		case reflect.Struct:
			d.record(node, line, target, f)
		case reflect.Slice:
			d.sequence(node, line, target, f)
		default:
			d.scalar(node, line, out, f)
		}
	}
}

// expect reports whether node is of that kind. A key left empty is no mistake.
func (d decoder) expect(node *yaml.Node, kind yaml.Kind, line int, f field, want string) bool {
	if _, filled := f.tag.Lookup("filled"); filled && isNull(node) {
		d.Add(line, "%s has no value; it must be %s", f.key, want)
	} else if node.Kind != kind && !isNull(node) {
		d.Add(line, "%s must be %s, not %s", f.key, want, describe(node))
	}
	return node.Kind == kind
}

func (d decoder) sequence(node *yaml.Node, line int, target reflect.Value, f field) {
	if !d.expect(node, yaml.SequenceNode, line, f, `a list, in [brackets] or with "- " before each item`) {
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
	item := field{key: "an item of " + f.key, tag: f.tag}
	for i, child := range node.Content {
		d.value(Resolve(child), child.Line, target.Index(i).Addr().Interface(), item)
	}
}

func (d decoder) record(node *yaml.Node, line int, target reflect.Value, f field) {
	s := d.shapes[target.Type()]
	if s == nil {
		s = shapeOf(target.Type())
		d.shapes[target.Type()] = s
	}
	if s.short != nil && node.Kind == yaml.ScalarNode && (!isNull(node) || !d.format.Lenient) {
		d.value(node, line, s.short.in(target), field{key: f.key, tag: s.short.tag})
		return
	}
	if !d.expect(node, yaml.MappingNode, line, f, "a mapping with keys such as "+strings.Join(s.keys[:min(len(s.keys), 3)], ", ")) {
		return
	}
	for _, p := range pairs(node, strings.ToLower, d.File) {
		key := strings.ToLower(p.key)
		switch {
		case slices.Contains(s.keys, key):
		case s.rest != nil:
			d.value(p.value, p.line, s.rest.in(target).(tabular).add(key), field{key: Quote(p.key), tag: s.rest.tag})
		default:
			// Reading on as if it were spelt right spares a second message
			// about the key being missing.
			key = d.stray(p, s, target)
		}
		if i := slices.Index(s.keys, key); i >= 0 {
			d.value(p.value, p.line, s.fields[i].in(target), s.fields[i])
		}
	}
}

// stray reports an unknown key, and returns the one to read it as, if any.
func (d decoder) stray(p pair, s *shape, target reflect.Value) string {
	if adviser, ok := target.Addr().Interface().(KeyAdviser); ok {
		advice, ignore := adviser.AdviseOnKey(strings.ToLower(p.key))
		if advice != "" {
			d.Add(p.line, "unknown key %s %s", Quote(p.key), advice)
		}
		if advice != "" || ignore {
			return ""
		}
	}
	meant := d.Unknown(p.line, "key", p.key, s.keys)
	if i := slices.Index(s.keys, meant); i < 0 || !target.FieldByIndex(s.fields[i].index).IsZero() {
		return ""
	}
	return meant
}

func (d decoder) scalar(node *yaml.Node, line int, out any, f field) {
	want, ok := "", false
	switch out := out.(type) {
	case *string:
		want, ok = readText(node.Value, out, f)
	case *bool:
		want = "true or false"
		*out, ok = ReadBool(node.Value)
	case *time.Duration:
		value, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(node.Value, " ", "")))
		*out, want, ok = value, "a duration such as 90s, 10m or 1h30m", err == nil && value >= 0
	case *int64:
		// Programs write whole numbers as 1000.0 or 1e6 too.
		value, err := strconv.ParseFloat(strings.ReplaceAll(node.Value, "_", ""), 64)
		*out = int64(value)
		want, ok = within("a whole number", value, err == nil && value == math.Trunc(value) && math.Abs(value) < math.MaxInt64, f)
	case *float64:
		value, err := strconv.ParseFloat(strings.ReplaceAll(node.Value, "_", ""), 64)
		*out = value
		want, ok = within("a number", value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0), f)
	}
	switch {
	case node.Kind == yaml.MappingNode && want == "text":
		d.Add(line, `%s must be text, not a mapping; put quotes round text that holds ": " or starts with {`, f.key)
	case node.Kind != yaml.ScalarNode:
		d.Add(line, "%s must be %s, not %s", f.key, want, describe(node))
	case isNull(node) && d.format.Lenient && (want == "text" || node.Value == "" && want == "true or false"):
	case isNull(node):
		d.Add(line, "%s has no value; it must be %s", f.key, want)
	case node.Tag != "" && !strings.HasPrefix(node.Tag, "!!"):
		d.Add(line, "%s starts with !, which YAML reads as a tag; put the text in quotes", f.key)
	case strings.ContainsRune(node.Value, 0):
		d.Add(line, "%s holds a NUL character, which cannot be passed to a program", f.key)
	case !ok:
		d.Add(line, "%s must be %s, not %s", f.key, want, describe(node))
	case want == "text":
		d.warnIfCut(node, f)
	}
}

// readText takes a scalar as it is written, so that 1.10 stays 1.10.
func readText(text string, out *string, f field) (want string, ok bool) {
	choices := f.choices()
	if choices == nil {
		*out = text
		return "text", true
	}
	*out = strings.ToLower(text)
	return "one of " + strings.Join(choices, ", "), slices.Contains(choices, *out)
}

// ReadBool takes the spellings of YAML 1.1 too.
func ReadBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on":
		return true, true
	case "false", "no", "n", "off":
		return false, true
	}
	return false, false
}

func within(kind string, value float64, parsed bool, f field) (want string, ok bool) {
	least, hasLeast := f.bound("min")
	most, hasMost := f.bound("max")
	switch {
	case hasMost:
		return kind + " from " + f.tag.Get("min") + " to " + f.tag.Get("max"), parsed && value >= least && value <= most
	case hasLeast:
		return kind + " of " + f.tag.Get("min") + " or more", parsed && value >= least
	}
	return kind, parsed
}

// Flag reads the text of a flag that takes the same values as a key of T.
func Flag[T any](file *File, key, flag, text string) (value Opt[string]) {
	s := shapeOf(reflect.TypeFor[T]())
	f := field{key: flag, tag: s.fields[slices.Index(s.keys, key)].tag}
	decoder{File: file}.value(&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}, 0, &value, f)
	return value
}
