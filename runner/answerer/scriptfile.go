package answerer

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/yamlfile"
)

var scriptFormat = yamlfile.Format{Name: "a script of answers", MaxMiB: 4}

// These types are the grammar of a script.

type scriptEntry struct {
	// An empty match would hold for every prompt, so it must be written as {}.
	Match   yamlfile.Opt[matchEntry] `key:"match" filled:""`
	Default yamlfile.Opt[bodyEntry]  `key:"default"`
	bodyEntry
}

type bodyEntry struct {
	Answer   yamlfile.Opt[string]     `key:"answer" prose:""`
	Approved yamlfile.Opt[bool]       `key:"approved"`
	Reason   yamlfile.Opt[string]     `key:"reason" prose:""`
	Payload  yamlfile.Opt[*yaml.Node] `key:"payload"`
}

type matchEntry struct {
	Kind             yamlfile.Opt[string] `key:"kind" enum:"ask,approve,custom"`
	ID               string               `key:"id"`
	QuestionContains yamlfile.Opt[string] `key:"question_contains"`
	QuestionMatches  yamlfile.Opt[string] `key:"question_matches"`
	RequestContains  yamlfile.Opt[string] `key:"request_contains"`
}

// LoadScript reads a YAML list of answers in the format of lux's fixtures.
func LoadScript(path string) (*Script, error) {
	content, err := scriptFormat.Read(path)
	if err != nil {
		return nil, err
	}
	return parseScript(path, content)
}

func parseScript(path string, content []byte) (*Script, error) {
	file := scriptFormat.File(path)
	var entries []yamlfile.Opt[scriptEntry]
	if !file.Decode(content, &entries) && file.Count() == 0 {
		file.Add(1, `a script of answers is a list of entries, each starting "- match:" or "- default:"`)
	}
	script := &Script{Path: path, Sum: fmt.Sprintf("%x", sha256.Sum256(content))}
	for _, item := range entries {
		switch e := item.Value; {
		case item.Bad:
		case e.Default.Set && !e.Match.Set && e.bodyEntry == bodyEntry{}:
			script.defaults = append(script.defaults, e.Default.Value.read(file, item.Line))
		case e.Match.Set && !e.Default.Set:
			match := e.Match.Value.narrow(file, e.read(file, item.Line))
			if warning := script.warningAbout(match); warning != "" {
				file.Warn(item.Line, "%s", warning)
			}
			script.matches = append(script.matches, match)
		default:
			file.Add(item.Line, "an entry is either a match with its answer beside it, or a default with its answer inside")
		}
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	script.Warnings = file.Warnings()
	return script, nil
}

// read returns an entry with no conditions. It has no kind if there is a mistake.
func (b bodyEntry) read(file *yamlfile.File, line int) entry {
	e := entry{text: b.Answer.Value, approved: b.Approved.Value, reason: b.Reason.Value}
	switch answer, approved, payload := b.Answer.Set, b.Approved.Set, b.Payload.Set; {
	case b.Reason.Set && !approved:
		file.Add(b.Reason.Line, "reason goes with approved")
	case answer && !approved && !payload:
		e.kind = drivers.Ask
	case approved && !answer && !payload:
		e.kind = drivers.Approve
	case payload && !answer && !approved:
		var value any
		err := b.Payload.Value.Decode(&value)
		if err == nil {
			e.payload, err = json.Marshal(value, json.Deterministic(true))
		}
		if e.kind = drivers.Custom; err != nil {
			file.Add(b.Payload.Line, "payload has a key or value that JSON cannot hold")
		}
	default:
		file.Add(line, "an entry needs exactly one of answer, approved and payload")
	}
	return e
}

// narrow adds the conditions to e.
func (m matchEntry) narrow(file *yamlfile.File, e entry) entry {
	for _, condition := range []struct {
		key   string
		mark  yamlfile.Mark
		picks drivers.PromptType
	}{
		{"kind", m.Kind.Mark, drivers.PromptType(m.Kind.Value)},
		{"question_contains", m.QuestionContains.Mark, drivers.Ask},
		{"question_matches", m.QuestionMatches.Mark, drivers.Ask},
		{"request_contains", m.RequestContains.Mark, drivers.Approve},
	} {
		if condition.mark.Set && e.kind != "" && condition.picks != e.kind {
			file.Add(condition.mark.Line, "%s picks %s prompts, but the entry answers %s prompts", condition.key, condition.picks, e.kind)
		}
	}
	e.id, e.contains = m.ID, m.QuestionContains.Value+m.RequestContains.Value
	if m.QuestionMatches.Set {
		var err error
		if e.pattern, err = regexp.Compile(m.QuestionMatches.Value); err != nil {
			file.Add(m.QuestionMatches.Line, "question_matches takes RE2 syntax, without lookaround or backreferences: %v", err)
		}
	}
	return e
}
