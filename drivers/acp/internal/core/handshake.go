package core

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const protocolVersion = 1

type initializeParams struct {
	ProtocolVersion int                `json:"protocolVersion"`
	Capabilities    clientCapabilities `json:"clientCapabilities"`
	Client          implementation     `json:"clientInfo"`
}

// clientCapabilities leaves out files and terminals, which are not offered.
type clientCapabilities struct {
	Session     drivers.JSON `json:"session,omitzero"`
	Subagents   drivers.JSON `json:"subagents,omitzero"`
	Elicitation drivers.JSON `json:"elicitation,omitzero"`
	Meta        drivers.JSON `json:"_meta,omitzero"`
}

type implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type initializeResult struct {
	ProtocolVersion int            `json:"protocolVersion"`
	Agent           implementation `json:"agentInfo"`
	Capabilities    struct {
		Load    bool `json:"loadSession"`
		Session struct {
			Resume *struct{} `json:"resume"`
		} `json:"sessionCapabilities"`
	} `json:"agentCapabilities"`
	Meta struct {
		Version string `json:"agentVersion"`
	} `json:"_meta"`
}

// resumeMethod prefers the method that does not replay the history.
func (r initializeResult) resumeMethod() string {
	switch {
	case r.Capabilities.Session.Resume != nil:
		return "session/resume"
	case r.Capabilities.Load:
		return "session/load"
	}
	return ""
}

type openParams struct {
	SessionID  string       `json:"sessionId,omitempty"`
	Dir        string       `json:"cwd"`
	MCPServers []struct{}   `json:"mcpServers"`
	Meta       drivers.JSON `json:"_meta,omitzero"`
}

type openResult struct {
	SessionID string `json:"sessionId"`
	settings
}

// invoke calls the agent and decodes the result. Errors go to failed.
func invoke[Result any](s *Session, method string, params any, then func(Result), failed func(*rpc.Error)) {
	s.Peer.Call(method, params, func(data drivers.JSON, refusal *rpc.Error) {
		var result Result
		if refusal != nil {
			failed(refusal)
		} else if err := jsonx.Decode(data, &result); err != nil {
			s.Fail("cannot read the agent's reply to %s: %v", method, err)
		} else {
			then(result)
		}
	})
}

// Initialize begins the handshake: introduce ourselves, open a session, choose its settings.
func (s *Session) Initialize() {
	params := initializeParams{ProtocolVersion: protocolVersion, Client: implementation{Name: "fanloft", Version: "1"}}
	if !s.Dialect.Profile().OwnExtensions {
		params.Capabilities = clientCapabilities{
			Session: drivers.JSON(`{"notices":{},"compaction":{}}`), Subagents: drivers.JSON(`{}`), Elicitation: drivers.JSON(`{"form":{}}`),
		}
	}
	params.Capabilities.Meta = s.Dialect.Profile().Capabilities
	invoke(s, "initialize", params, s.initialized, s.failCall)
}

func (s *Session) initialized(result initializeResult) {
	if s.Recognize != nil {
		if known, ok := s.Recognize(result.Agent.Name); ok {
			s.usePreset(known)
		}
	}
	s.Emit(drivers.Main, &drivers.Identity{Version: cmp.Or(result.Agent.Version, result.Meta.Version)})
	s.capabilities.Resume = result.resumeMethod() != ""
	switch {
	case result.ProtocolVersion != protocolVersion:
		s.Fail("the agent speaks ACP version %d, and fanloft version %d; update whichever is older", result.ProtocolVersion, protocolVersion)
	case s.Spec.Resume == "":
		s.open("session/new", s.Dialect.Profile().AuthMethod)
	case s.capabilities.Resume:
		s.open(result.resumeMethod(), s.Dialect.Profile().AuthMethod)
	default:
		s.Fail("%s cannot resume a session; run the case again", s.About.Title)
	}
}

func (s *Session) open(method, authMethod string) {
	params := openParams{SessionID: s.Spec.Resume, Dir: s.Spec.Dir, Meta: s.Dialect.Profile().Session}
	invoke(s, method, params, s.sessionOpened, func(err *rpc.Error) {
		switch {
		case err.Code == authRequired && authMethod != "":
			retry := func(struct{}) { s.open(method, "") }
			invoke(s, "authenticate", map[string]string{"methodId": authMethod}, retry, s.failCall)
		case err.Code != authRequired && s.Spec.Resume != "":
			s.Fail("cannot resume session %s (%v); run the case again", s.Spec.Resume, err)
		default:
			s.failCall(err)
		}
	})
}

func (s *Session) sessionOpened(result openResult) {
	if s.ID = cmp.Or(result.SessionID, s.Spec.Resume); s.ID == "" {
		s.Fail("the agent opened a session without an id; check that `command` and `args` start it in ACP mode")
		return
	}
	s.settings = result.settings
	s.Dialect.Opened(func() { s.choose(s.startingSettings(), s.becomeReady) })
}

// becomeReady fails rather than let a case run with settings other than those
// that were asked for.
func (s *Session) becomeReady(settingsError error) {
	if settingsError != nil {
		s.Fail("%v", settingsError)
		return
	}
	mode, model, effort := s.settings.find(modeCategory), s.settings.find(modelCategory), s.settings.find(effortCategory)
	s.capabilities.SetMode, s.capabilities.SetModel, s.capabilities.SetEffort = mode != nil, model != nil, effort != nil && len(s.About.Efforts) > 0
	s.reported = drivers.Settings{Mode: mode.current(), Model: model.current(), Effort: effort.current()}
	s.firstMode, s.Model = mode.current(), cmp.Or(model.current(), s.Spec.Model)

	identity := &drivers.Identity{Mode: mode.current(), Model: s.Model, Effort: effort.current()}
	if s.capabilities.Resume {
		identity.Session = s.ID
	}
	if s.Reopen != nil {
		identity.ResumeCommand = slices.Concat([]string{cmp.Or(s.ReopenWith, s.Spec.Command, s.About.Program)}, s.Reopen, []string{s.ID})
	}
	s.Emit(drivers.Main, identity)
	s.Emit(drivers.Main, &drivers.Ready{Capabilities: s.capabilities})
	s.ready = true
	s.reportSettings()
	if wanted := s.Dialect.Profile(); wanted.UnknownMode && wanted.Mode == "" {
		s.warnOfMode()
	}
}
