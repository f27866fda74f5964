package native

import (
	"cmp"

	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// Scan brings the digest of a rollout, or of the file of titles, up to date.
func (h *Home) Scan(path string, digest *native.Digest) error {
	if path == h.titles() {
		return digest.Scan(path, func(line []byte) { scanTitle(line, digest) })
	}
	s := scanner{Digest: digest}
	_ = jsonx.Decode(digest.State, &s.file) // there is none at first
	err := digest.Scan(path, s.scan)
	if at := (&record{timestamp: s.latest}).time(); at.After(digest.Updated) {
		digest.Updated = at
	}
	digest.Model, digest.State = s.file.Model, jsonx.Encode(s.file)
	return err
}

func scanTitle(line []byte, digest *native.Digest) {
	if id := jsonx.String(jsonx.Member(line, "id")); id != "" {
		if digest.Titles == nil {
			digest.Titles = map[string]string{}
		}
		digest.Titles[id] = native.Head(jsonx.String(jsonx.Member(line, "thread_name")))
	}
}

type scanner struct {
	*native.Digest
	file rollout
	// latest is the last timestamp, which is parsed only once.
	latest []byte
}

func (s *scanner) scan(line []byte) {
	r, ok := readRecord(line)
	if !ok {
		return
	}
	if h, first := s.file.begin(&r); first {
		s.ID, s.Parent, s.Hidden, s.Title = h.ID, h.Parent, h.Helper, h.Name
		s.Folder, s.Branch, s.Started, s.Updated = h.Folder, h.Branch, r.time(), r.time()
		return
	}
	if !s.file.owns(&r) {
		return
	}
	s.latest = append(s.latest[:0], r.timestamp...)
	switch string(r.name()) {
	case "token_usage_record", "token_count":
		if call, ok := s.file.call(&r); ok {
			s.Add(call)
		}
	case "turn_context":
		s.file.Model = cmp.Or(r.text("model"), s.file.Model)
	case "task_started":
		s.MidTurn, s.LastText = true, ""
	case "task_complete", "turn_aborted":
		s.MidTurn, s.LastText = false, native.Tail(cmp.Or(r.failure(), r.text("last_agent_message")))
	default:
		if said := r.agentText(); said != "" {
			s.LastText = native.Tail(said)
		}
		if s.Prompt != "" || s.Title != "" {
			return
		}
		if s.Prompt = native.Head(r.userText()); s.Parent != "" {
			s.Title = protocol.NameFromTask(s.Prompt)
		}
	}
}

// failure says why the turn that the record ends has failed, if it has.
func (r *record) failure() string {
	raw := r.member("error")
	if raw == nil || raw.Kind() == 'n' {
		return ""
	}
	var cause protocol.TurnError
	if jsonx.Decode(raw, &cause) != nil {
		cause.Message = jsonx.Text(raw)
	}
	return "the turn failed: " + cause.Text()
}
