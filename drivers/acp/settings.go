package acp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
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
func (s settings) find(category string) *setting {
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

func (s *setting) values() []settingValue {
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

func (s *setting) offer() string {
	var ids []string
	for _, value := range s.values() {
		ids = append(ids, value.id())
	}
	if len(ids) > mostOffered {
		ids = append(ids[:mostOffered], "…")
	}
	return cmp.Or(strings.Join(ids, ", "), "the agent's values")
}

// A wish is a setting that the case file asks for under key.
type wish struct {
	key, category, value string
	// optional is set if it is no failure that the agent has no such setting.
	optional bool
}

// wishes has the model ahead of the effort, whose values depend on it.
func (s *session) wishes() []wish {
	greeting := s.dialect.greeting()
	return slices.DeleteFunc([]wish{
		{key: "mode", category: modeCategory, value: greeting.mode, optional: s.spec.NoTools},
		{key: "model", category: modelCategory, value: s.spec.Model, optional: greeting.modelFlag},
		{key: "effort", category: effortCategory, value: s.spec.Effort, optional: greeting.effortFlag},
	}, func(w wish) bool { return w.value == "" })
}

// choose grants each wish in turn. It fails rather than let a case run with
// settings other than those that were asked for.
func (s *session) choose(offered settings, wishes []wish, then func(settings)) {
	if len(wishes) == 0 {
		then(offered)
		return
	}
	w, next := wishes[0], func(now settings) { s.choose(now, wishes[1:], then) }
	switch option := offered.find(w.category); {
	case option == nil && !w.optional:
		s.fail("%s offers no choice of %s here; remove `%s`", s.about.Title, w.key, w.key)
	case option == nil || option.current() == option.resolve(w.value):
		next(offered)
	default:
		s.set(offered, option, w, next)
	}
}

func (s *session) set(offered settings, option *setting, w wish, next func(settings)) {
	value := option.resolve(w.value)
	refused := func(err *rpc.Error) {
		s.fail("%s refused the %s %q (%v); set `%s` to one of %s", s.about.Title, w.key, w.value, err, w.key, option.offer())
	}
	if option.method != "" {
		invoke(s, option.method, map[string]string{"sessionId": s.id, option.field: value}, func(struct{}) {
			if w.category == modelCategory {
				offered.Models.Current = value
			}
			next(offered)
		}, refused)
		return
	}
	params := map[string]string{"sessionId": s.id, "configId": option.ID, "value": value}
	invoke(s, "session/set_config_option", params, func(now settings) {
		if chosen := now.find(w.category).current(); chosen != value {
			s.fail("%s chose the %s %q instead of %q; set `%s` to one of %s", s.about.Title, w.key, chosen, w.value, w.key, option.offer())
			return
		}
		offered.Options = now.Options
		next(offered)
	}, refused)
}
