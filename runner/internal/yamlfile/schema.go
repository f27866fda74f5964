package yamlfile

import (
	"reflect"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// A Schema is the part of JSON Schema, draft 7, that these files need. That
// draft is the one that editors know best.
type Schema struct {
	Dialect     string             `json:"$schema,omitzero"`
	Ref         string             `json:"$ref,omitzero"`
	Title       string             `json:"title,omitzero"`
	Description string             `json:"description,omitzero"`
	Type        []string           `json:"type,omitzero"`
	Enum        []string           `json:"enum,omitzero"`
	Pattern     string             `json:"pattern,omitzero"`
	Minimum     *float64           `json:"minimum,omitzero"`
	Maximum     *float64           `json:"maximum,omitzero"`
	Items       *Schema            `json:"items,omitzero"`
	AnyOf       []*Schema          `json:"anyOf,omitzero"`
	AllOf       []*Schema          `json:"allOf,omitzero"`
	If          *Schema            `json:"if,omitzero"`
	Then        *Schema            `json:"then,omitzero"`
	Required    []string           `json:"required,omitzero"`
	Properties  map[string]*Schema `json:"properties,omitzero"`
	ByPattern   map[string]*Schema `json:"patternProperties,omitzero"`
	// Additional is false or a schema.
	Additional  any                `json:"additionalProperties,omitzero"`
	Definitions map[string]*Schema `json:"definitions,omitzero"`
}

// SchemaOf describes the struct T.
func SchemaOf[T any]() *Schema {
	defined := definitions{}
	root := defined.record(reflect.ValueOf(new(T)).Elem())
	root.Dialect, root.Definitions = "http://json-schema.org/draft-07/schema#", defined
	return root
}

// ScalarSchema describes what out points at: a bool, a number, a duration or text.
func ScalarSchema(out any) *Schema { return scalarSchema(out, field{}) }

// definitions holds a schema for each type whose name ends in Entry.
type definitions map[string]*Schema

// of mirrors [decoder.value].
func (d definitions) of(out any, f field) *Schema {
	switch out := out.(type) {
	case marked:
		value, _ := out.parts()
		return d.of(value, f)
	case **yaml.Node:
		return &Schema{}
	case listed:
		items, _ := out.slice()
		several := d.of(items, f)
		return &Schema{AnyOf: []*Schema{several.Items, several}}
	case tabular:
		return &Schema{Type: []string{"object", "null"}, Additional: d.of(out.add(""), field{})}
	}
	switch target := reflect.ValueOf(out).Elem(); target.Kind() {
	case reflect.Struct:
		key, shared := strings.CutSuffix(target.Type().Name(), "Entry")
		if !shared {
			return d.record(target)
		}
		d[key] = d.record(target)
		// Draft 7 ignores what stands beside a reference.
		return &Schema{AllOf: []*Schema{{Ref: "#/definitions/" + key}}}
	case reflect.Slice:
		return &Schema{Type: []string{"array", "null"}, Items: d.of(reflect.New(target.Type().Elem()).Interface(), f)}
	default:
		return scalarSchema(out, f)
	}
}

func (d definitions) record(target reflect.Value) *Schema {
	s := shapeOf(target.Type())
	record := &Schema{Type: []string{"object", "null"}, Properties: map[string]*Schema{}, Additional: false}
	for _, f := range s.fields {
		record.Properties[f.key] = d.of(f.in(target), f)
		record.Properties[f.key].Description = f.tag.Get("help")
	}
	if s.rest != nil {
		record.Additional = d.of(s.rest.in(target).(tabular).add(""), *s.rest)
	}
	if s.short != nil {
		return &Schema{AnyOf: []*Schema{d.of(s.short.in(target), *s.short), record}}
	}
	return record
}

func scalarSchema(out any, f field) *Schema {
	s := &Schema{Enum: f.choices()}
	if least, ok := f.bound("min"); ok {
		s.Minimum = &least
	}
	if most, ok := f.bound("max"); ok {
		s.Maximum = &most
	}
	switch out.(type) {
	case *bool:
		s.Type = []string{"boolean"}
	case *int64:
		s.Type = []string{"integer"}
	case *float64:
		s.Type = []string{"number"}
	case *time.Duration:
		return &Schema{Type: []string{"string", "integer"}, Pattern: `^(0|([0-9.]+ ?(ns|us|ms|s|m|h) ?)+)$`}
	default:
		if s.Enum == nil {
			s.Type = []string{"string", "number", "boolean"}
		}
	}
	return s
}
