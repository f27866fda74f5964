package suite

import (
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
)

type schema = yamlfile.Schema

// Schema returns a JSON Schema of case files, with the options of these drivers.
func Schema(drivers []drivers.Driver) []byte {
	root := yamlfile.SchemaOf[caseFile]()
	root.Title, root.ByPattern = "fanloft case file", map[string]*schema{"^" + anchorPrefix: {}}
	addDrivers(root.Definitions["agent"], drivers)

	data, err := json.Marshal(root, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		panic(err) // a schema holds nothing that JSON cannot
	}
	return append(data, '\n')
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
	s := yamlfile.ScalarSchema(map[drivers.OptionType]any{
		drivers.BoolOption: new(bool), drivers.IntOption: new(int64), drivers.DurationOption: new(time.Duration),
	}[option.Type])
	if s.Description = option.Help; len(option.Values) > 0 {
		s.Type, s.Enum = nil, option.Values
	}
	return s
}
