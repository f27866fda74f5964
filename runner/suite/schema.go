package suite

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/fanloft/fanloft/drivers"
)

// A schema is the part of JSON Schema, draft 7, that a case file needs. That
// draft is the one that editors know best.
type schema struct {
	Dialect     string             `json:"$schema,omitzero"`
	Ref         string             `json:"$ref,omitzero"`
	Title       string             `json:"title,omitzero"`
	Description string             `json:"description,omitzero"`
	Type        []string           `json:"type,omitzero"`
	Enum        []string           `json:"enum,omitzero"`
	Pattern     string             `json:"pattern,omitzero"`
	Minimum     *float64           `json:"minimum,omitzero"`
	Items       *schema            `json:"items,omitzero"`
	AnyOf       []*schema          `json:"anyOf,omitzero"`
	AllOf       []*schema          `json:"allOf,omitzero"`
	If          *schema            `json:"if,omitzero"`
	Then        *schema            `json:"then,omitzero"`
	Required    []string           `json:"required,omitzero"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	ByPattern   map[string]*schema `json:"patternProperties,omitzero"`
	// Additional is false or a schema.
	Additional  any                `json:"additionalProperties,omitzero"`
	Definitions map[string]*schema `json:"definitions,omitzero"`
}

// Schema returns a JSON Schema of case files, with the options of these drivers.
func Schema(drivers []drivers.Driver) []byte {
	defined := definitions{}
	root := defined.record(reflect.ValueOf(&caseFile{}).Elem())
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "fanloft case file"
	root.Required, root.ByPattern = []string{"cases"}, map[string]*schema{"^" + anchorPrefix: {}}
	root.Definitions = defined
	addDrivers(defined["agent"], drivers)

	data, err := json.Marshal(root, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		panic(err) // a schema holds nothing that JSON cannot
	}
	return append(data, '\n')
}

// definitions holds a schema for each type whose name ends in Entry.
type definitions map[string]*schema

// of mirrors [decoder.value].
func (d definitions) of(out any, f field) *schema {
	switch out := out.(type) {
	case marked:
		value, _ := out.parts()
		return d.of(value, f)
	case **yaml.Node:
		return &schema{}
	case listed:
		items, _ := out.slice()
		several := d.of(items, f)
		return &schema{AnyOf: []*schema{several.Items, several}}
	case tabular:
		return &schema{Type: []string{"object", "null"}, Additional: d.of(out.add(""), field{})}
	}
	switch target := reflect.ValueOf(out).Elem(); target.Kind() {
	case reflect.Struct:
		key, shared := strings.CutSuffix(target.Type().Name(), "Entry")
		if !shared {
			return d.record(target)
		}
		d[key] = d.record(target)
		// Draft 7 ignores what stands beside a reference.
		return &schema{AllOf: []*schema{{Ref: "#/definitions/" + key}}}
	case reflect.Slice:
		return &schema{Type: []string{"array", "null"}, Items: d.of(reflect.New(target.Type().Elem()).Interface(), field{})}
	default:
		return scalarSchema(out, f)
	}
}

func (d definitions) record(target reflect.Value) *schema {
	s := shapeOf(target.Type())
	record := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Additional: false}
	for _, f := range s.fields {
		record.Properties[f.key] = d.of(f.in(target), f)
		record.Properties[f.key].Description = f.tag.Get("help")
	}
	if s.short != nil {
		return &schema{AnyOf: []*schema{d.of(s.short.in(target), *s.short), record}}
	}
	return record
}

func scalarSchema(out any, f field) *schema {
	s := &schema{Enum: f.choices()}
	if least, ok := f.minimum(); ok {
		s.Minimum = &least
	}
	switch out.(type) {
	case *bool:
		s.Type = []string{"boolean"}
	case *int64:
		s.Type = []string{"integer"}
	case *float64:
		s.Type = []string{"number"}
	case *time.Duration:
		return &schema{Type: []string{"string", "integer"}, Pattern: `^(0|([0-9.]+ ?(ns|us|ms|s|m|h) ?)+)$`}
	default:
		if s.Enum == nil {
			s.Type = []string{"string", "number", "boolean"}
		}
	}
	return s
}

// addDrivers makes the schema of an agent know each driver's own keys.
func addDrivers(agent *schema, all []drivers.Driver) {
	common := map[string]*schema{}
	for key := range agent.Properties {
		common[key] = &schema{}
	}
	// An entry may take its driver from its name, which a schema cannot see.
	agent.Additional = nil
	for _, driver := range all {
		about := driver.Describe()
		names := slices.Concat([]string{about.Name}, about.Aliases)
		agent.Properties["driver"].Enum = append(agent.Properties["driver"].Enum, names...)

		own := maps.Clone(common)
		if delete(own, "effort"); len(about.Efforts) > 0 {
			own["effort"] = &schema{Enum: about.Efforts}
		}
		for _, option := range about.Options {
			own[option.Name] = optionSchema(option)
		}
		agent.AllOf = append(agent.AllOf, &schema{
			If:   &schema{Required: []string{"driver"}, Properties: map[string]*schema{"driver": {Enum: names}}},
			Then: &schema{Properties: own, Additional: false},
		})
	}
}

func optionSchema(option drivers.Option) *schema {
	s := scalarSchema(map[drivers.OptionType]any{
		drivers.BoolOption: new(bool), drivers.IntOption: new(int64), drivers.DurationOption: new(time.Duration),
	}[option.Type], field{})
	if s.Description = option.Help; len(option.Values) > 0 {
		s.Type, s.Enum = nil, option.Values
	}
	return s
}
