package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const (
	modelCategory  = "model"
	effortCategory = "thought_level"
	modeCategory   = "mode"
)

// mostOffered is how many of an agent's values a message lists.
const mostOffered = 12

// settings is what a session says can be chosen. Models and Modes are the
// protocol's older forms of two of the options.
type settings struct {
	Options []setting `json:"configOptions"`
	Models  *struct {
		Current   string         `json:"currentModelId"`
		Available []settingValue `json:"availableModels"`
	} `json:"models"`
	Modes *struct {
		Current   string         `json:"currentModeId"`
		Available []settingValue `json:"availableModes"`
	} `json:"modes"`
}

type setting struct {
	ID       string         `json:"id"`
	Category string         `json:"category"`
	Current  drivers.JSON   `json:"currentValue"`
	Values   []settingValue `json:"options"`
	// method and field set an older form, whose reply tells nothing.
	method, field string
}

// A settingValue is one value, under the key of its form, or a group of them.
type settingValue struct {
	Value   string         `json:"value"`
	ModelID string         `json:"modelId"`
	ModeID  string         `json:"id"`
	Name    string         `json:"name"`
	Group   []settingValue `json:"options"`
}

func (v settingValue) id() string { return cmp.Or(v.Value, v.ModelID, v.ModeID) }

// find returns the setting of a category, or nil.
func (s *settings) find(category string) *setting {
	if i := slices.IndexFunc(s.Options, func(o setting) bool { return o.Category == category }); i >= 0 {
		return &s.Options[i]
	}
	switch {
	case category == modelCategory && s.Models != nil:
		return &setting{Current: jsonx.Encode(s.Models.Current), Values: s.Models.Available, method: "session/set_model", field: "modelId"}
	case category == modeCategory && s.Modes != nil:
		return &setting{Current: jsonx.Encode(s.Modes.Current), Values: s.Modes.Available, method: "session/set_mode", field: "modeId"}
	}
	return nil
}

func (s *setting) current() string {
	if s == nil {
		return ""
	}
	return jsonx.Text(s.Current)
}

// setCurrent records a change that the agent reports without its options.
func (s *settings) setCurrent(category, value string) {
	if i := slices.IndexFunc(s.Options, func(o setting) bool { return o.Category == category }); i >= 0 {
		s.Options[i].Current = jsonx.Encode(value)
	}
	if category == modelCategory && s.Models != nil {
		s.Models.Current = value
	} else if category == modeCategory && s.Modes != nil {
		s.Modes.Current = value
	}
}

func (s *setting) values() []settingValue {
	if s == nil {
		return nil
	}
	var all []settingValue
	for _, value := range s.Values {
		if value.id() != "" {
			all = append(all, value)
		}
		all = append(all, value.Group...)
	}
	return all
}

// resolve returns the id that a user means by an id or a name. One that is not
// listed is passed on, since lists go stale.
func (s *setting) resolve(wanted string) string {
	var named []string
	for _, value := range s.values() {
		if value.id() == wanted {
			return wanted
		} else if strings.EqualFold(value.Name, wanted) {
			named = append(named, value.id())
		}
	}
	switch {
	case slices.Contains(named, s.current()):
		return s.current()
	case len(named) == 1:
		return named[0]
	}
	return wanted
}

func (s *setting) ids() []string {
	var ids []string
	for _, value := range s.values() {
		ids = append(ids, value.id())
	}
	return ids
}

func (s *setting) offer() string {
	ids := s.ids()
	if len(ids) > mostOffered {
		ids = append(ids[:mostOffered], "…")
	}
	return cmp.Or(strings.Join(ids, ", "), "the agent's values")
}

// A wantedSetting is a value for the setting that a case file calls key.
type wantedSetting struct {
	key, category, value string
	// optional is set if it is no failure that the agent has no such setting.
	optional bool
}

// wantedSettings has the model ahead of the effort, whose values depend on it.
func wantedSettings(values drivers.Settings) []wantedSetting {
	return slices.DeleteFunc([]wantedSetting{
		{key: "mode", category: modeCategory, value: values.Mode},
		{key: "model", category: modelCategory, value: values.Model},
		{key: "effort", category: effortCategory, value: values.Effort},
	}, func(w wantedSetting) bool { return w.value == "" })
}

func (s *Session) startingSettings() []wantedSetting {
	agent := s.Dialect.Profile()
	optional := map[string]bool{modeCategory: s.Spec.NoTools, modelCategory: agent.ModelFlag, effortCategory: agent.EffortFlag}
	wanted := wantedSettings(drivers.Settings{Mode: agent.Mode, Model: s.Spec.Model, Effort: s.Spec.Effort})
	for i, w := range wanted {
		wanted[i].optional = optional[w.category]
	}
	return wanted
}

// choose makes each setting in turn, and stops at the first that the agent refuses.
func (s *Session) choose(wanted []wantedSetting, done func(error)) {
	if len(wanted) == 0 {
		done(nil)
		return
	}
	w, next := wanted[0], func() { s.choose(wanted[1:], done) }
	switch option := s.settings.find(w.category); {
	case option == nil && !w.optional:
		done(fmt.Errorf("%s offers no choice of %s here; remove `%s`", s.About.Title, w.key, w.key))
	case option == nil || option.current() == option.resolve(w.value):
		next()
	default:
		s.set(*option, w, next, done)
	}
}

func (s *Session) set(option setting, w wantedSetting, next func(), failed func(error)) {
	value := option.resolve(w.value)
	refused := func(err *rpc.Error) {
		failed(fmt.Errorf("%s refused the %s %q (%w); set `%s` to one of %s", s.About.Title, w.key, w.value, err, w.key, option.offer()))
	}
	if option.method != "" {
		invoke(s, option.method, map[string]string{"sessionId": s.ID, option.field: value}, func(struct{}) {
			s.settings.setCurrent(w.category, value)
			next()
		}, refused)
		return
	}
	params := map[string]string{"sessionId": s.ID, "configId": option.ID, "value": value}
	invoke(s, "session/set_config_option", params, func(now settings) {
		s.settings.Options = now.Options
		if chosen := now.find(w.category).current(); chosen != value {
			failed(fmt.Errorf("%s chose the %s %q instead of %q; set `%s` to one of %s", s.About.Title, w.key, chosen, w.value, w.key, option.offer()))
			return
		}
		next()
	}, refused)
}

// NameModel reports the model that answers, where the settings do not name it.
func (s *Session) NameModel(model string) {
	if model != "" && model != s.Model {
		s.Model = model
		s.Emit(drivers.Main, &drivers.Identity{Model: model})
	}
}
