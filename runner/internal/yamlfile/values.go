// Package yamlfile reads the YAML files that people write for fanloft: case
// files, scripts of answers and settings. Unlike the YAML library's decoder, it
// carries on past a mistake, keeps lines, and speaks of the file rather than of Go.
//
// The grammar of a file is a Go type, whose fields have these tags:
//
//	key      the field's name in the file; * takes every key that no field has
//	help     what an editor shows
//	enum     the valid values, which match in any letter case
//	min, max the smallest and the largest valid number
//	short    a lone value stands for a mapping with just this key
//	prose    the value is free text, in which a # is likely to be meant
//	filled   the key cannot be left empty, although its value is a mapping
package yamlfile

// An Opt is a value that knows whether it was written, and where.
type Opt[T any] struct {
	Value T
	Mark
}

// A Mark says whether a value was written, and where.
type Mark struct {
	Set bool
	// Bad is set when a mistake in the value has been reported, so that
	// nothing is made of what is left of it.
	Bad bool
	// Line is 0 for a value from the command line.
	Line int
}

// A List may also be written as its only item, which makes it Lone.
type List[T any] struct {
	Items []T
	Lone  bool
}

// A Table is a mapping whose keys the author chooses, in their order.
type Table[T any] []Row[T]

// A Row is one key of a [Table], with its value.
type Row[T any] struct {
	Key string
	Opt[T]
}

// Given returns a value that is set, though on no line.
func Given[T any](value T) Opt[T] { return Opt[T]{value, Mark{Set: true}} }

// Usable reports whether the value was written, and without a mistake.
func (m Mark) Usable() bool { return m.Set && !m.Bad }

// LineOr returns the value's line if it was written, and otherwise line.
func (m Mark) LineOr(line int) int {
	if m.Set {
		return m.Line
	}
	return line
}

// Or returns the first of the two that was written.
func (o Opt[T]) Or(fallback Opt[T]) Opt[T] {
	if o.Set {
		return o
	}
	return fallback
}

// A KeyAdviser is a mapping that has its own view of keys that are none of its
// fields. It ignores them, or gives advice in place of a guess at the spelling.
type KeyAdviser interface {
	AdviseOnKey(key string) (advice string, ignore bool)
}

// These interfaces let the decoder and the schema into the generic types.
type (
	marked interface{ parts() (any, *Mark) }
	listed interface {
		slice() (items any, lone *bool)
	}
	tabular interface{ add(key string) any }
)

func (o *Opt[T]) parts() (any, *Mark)  { return &o.Value, &o.Mark }
func (l *List[T]) slice() (any, *bool) { return &l.Items, &l.Lone }

func (t *Table[T]) add(key string) any {
	*t = append(*t, Row[T]{Key: key})
	return &(*t)[len(*t)-1].Opt
}
