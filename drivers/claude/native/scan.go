package native

import (
	"bytes"
	"cmp"

	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A scanner brings one digest up to date.
type scanner struct {
	*native.Digest
	file transcript
	kept scanState
	row  row
	// lastSaid is the content of the latest message that has text, or that ended a turn.
	lastSaid []byte
}

// scanState is kept with the digest.
type scanState struct {
	Renamed bool `json:"renamed,omitzero"`
	// Forked is set once copied rows were seen. A fork inherits its original's cost.
	Forked bool `json:"forked,omitzero"`
	// Command is the latest slash command, which names a session that has no prompt.
	Command string `json:"command,omitempty"`
}

// Scan brings the digest of a transcript up to date.
func (h Home) Scan(path string, digest *native.Digest) error {
	s := scanner{Digest: digest, file: h.describe(path)}
	_ = jsonx.Decode(digest.State, &s.kept) // there is none at first
	err := digest.Scan(path, s.scan)
	if s.lastSaid != nil {
		digest.LastText = native.Tail(contentOf(s.lastSaid).Text())
	}
	digest.State = jsonx.Encode(s.kept)
	return err
}

func (s *scanner) scan(line []byte) {
	r := &s.row
	if isResult(line) || isBookkeeping(line) || !r.parse(line) {
		return
	}
	own := s.file.agent != "" || !r.sidechain.isTrue() // version 1 keeps subagents in the main file
	switch {
	case r.kind.is("assistant"):
		s.assistant(r, own)
	case r.kind.is("user") && own:
		s.user(r)
	case r.kind.is("attachment") && s.file.helper:
		s.Model = cmp.Or(r.modelOfCall(), s.Model)
		s.identify(r)
		s.bill(r, s.Model)
	case r.subtype.is("turn_duration"):
		s.MidTurn = r.pendingAgents.number() > 0
	case r.kind.is("custom-title"), r.kind.is("ai-title") && !s.kept.Renamed:
		s.Title, s.kept.Renamed = native.Head(r.title.String()), r.kind.is("custom-title")
	case r.kind.is("cost-state") && !s.kept.Forked:
		s.Cost = s.costOf(line)
	case s.file.helper:
		s.identify(r)
	}
	s.place(r)
}

// place notes when and where a row was written.
func (s *scanner) place(r *row) {
	if at := r.time(); at.After(s.Updated) {
		s.Started, s.Updated = cmp.Or(s.Started, at), at
	}
	if s.Folder == "" {
		s.Folder = r.folder.String()
	}
	if r.branch.is("HEAD") { // outside git, or detached
		s.Branch = ""
	} else if r.branch != nil && !r.branch.is(s.Branch) {
		s.Branch = r.branch.String()
	}
}

// identify makes the file a part of its session. One in which nothing is said is none.
func (s *scanner) identify(r *row) {
	switch session := s.file.session; {
	case s.ID != "":
	case s.file.agent == "":
		s.ID = session
	default:
		// A branch of a session has copies of its subagents, under the same ids.
		if s.Parent = cmp.Or(session, r.session.String()); s.Parent != "" {
			s.ID, s.Hidden = s.Parent+"/"+s.file.agent, s.file.helper || r.content.is(warmup)
		}
	}
}

func (s *scanner) user(r *row) {
	switch text, kind := r.input(contentOf(r.content)); kind {
	case prompt:
		s.LastText, s.lastSaid = "", nil
		s.identify(r)
		if s.MidTurn = true; s.Prompt == "" && s.file.agent == "" {
			s.Prompt = native.Head(text)
		}
	case command:
		s.kept.Command = native.Head(text)
	case interruption:
		s.MidTurn = false
	}
}

func (s *scanner) assistant(r *row, own bool) {
	s.identify(r)
	model := s.Model
	if !r.model.is(model) && !r.synthetic() {
		model = r.model.String()
	}
	s.bill(r, model)
	if s.kept.Forked = s.kept.Forked || r.copied(); !own {
		return
	}
	s.Model, s.Prompt, s.MidTurn = model, cmp.Or(s.Prompt, s.kept.Command), !r.endsTurn()
	if !s.MidTurn || bytes.Contains(r.content, []byte(`"type":"text"`)) {
		s.lastSaid = append(s.lastSaid[:0], r.content...)
	}
}

func (s *scanner) bill(r *row, model string) {
	if call, ok := r.call(); ok {
		call.Model = model
		s.Add(call)
	}
}

// costOf reads Claude Code's own account, which it writes when it exits.
func (s *scanner) costOf(line []byte) *native.Cost {
	var account struct {
		USD     float64 `json:"totalCostUSD"`
		Guessed bool    `json:"hasUnknownModelCost"`
		Models  map[string]struct {
			Input         int64 `json:"inputTokens"`
			Output        int64 `json:"outputTokens"`
			CacheRead     int64 `json:"cacheReadInputTokens"`
			CacheCreation int64 `json:"cacheCreationInputTokens"`
		} `json:"modelUsage"`
	}
	if jsonx.Decode(line, &account) != nil || account.Guessed || account.USD < 0 {
		return nil
	}
	cost := &native.Cost{USD: account.USD, Until: s.Updated}
	for _, used := range account.Models {
		cost.Tokens += used.Input + used.Output + used.CacheRead + used.CacheCreation
	}
	return cost
}
