package acp

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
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
func invoke[Result any](s *session, method string, params any, then func(Result), failed func(*rpc.Error)) {
	s.peer.Call(method, params, func(data drivers.JSON, refusal *rpc.Error) {
		var result Result
		if refusal != nil {
			failed(refusal)
		} else if err := jsonx.Decode(data, &result); err != nil {
			s.fail("cannot read the agent's reply to %s: %v", method, err)
		} else {
			then(result)
		}
	})
}

// initialize begins the handshake: introduce ourselves, open a session, choose its settings.
func (s *session) initialize() {
	params := initializeParams{ProtocolVersion: protocolVersion, Client: implementation{Name: "fanloft", Version: "1"}}
	if !s.dialect.greeting().ownExtensions {
		params.Capabilities = clientCapabilities{
			Session: drivers.JSON(`{"notices":{},"compaction":{}}`), Subagents: drivers.JSON(`{}`), Elicitation: drivers.JSON(`{"form":{}}`),
		}
	}
	params.Capabilities.Meta = s.dialect.greeting().capabilities
	invoke(s, "initialize", params, s.initialized, s.failCall)
}

func (s *session) initialized(result initializeResult) {
	if s.recognize != nil {
		if known, ok := s.recognize(result.Agent.Name); ok {
			s.usePreset(known)
		}
	}
	s.emit(drivers.Main, &drivers.Identity{Version: cmp.Or(result.Agent.Version, result.Meta.Version)})
	s.capabilities.Resume = result.resumeMethod() != ""
	switch {
	case result.ProtocolVersion != protocolVersion:
		s.fail("the agent speaks ACP version %d, and fanloft version %d; update whichever is older", result.ProtocolVersion, protocolVersion)
	case s.spec.Resume == "":
		s.open("session/new", s.dialect.greeting().authMethod)
	case s.capabilities.Resume:
		s.open(result.resumeMethod(), s.dialect.greeting().authMethod)
	default:
		s.fail("%s cannot resume a session; run the case again", s.about.Title)
	}
}

func (s *session) open(method, authMethod string) {
	params := openParams{SessionID: s.spec.Resume, Dir: s.spec.Dir, Meta: s.dialect.greeting().session}
	invoke(s, method, params, s.sessionOpened, func(err *rpc.Error) {
		switch {
		case err.Code == authRequired && authMethod != "":
			retry := func(struct{}) { s.open(method, "") }
			invoke(s, "authenticate", map[string]string{"methodId": authMethod}, retry, s.failCall)
		case err.Code != authRequired && s.spec.Resume != "":
			s.fail("cannot resume session %s (%v); run the case again", s.spec.Resume, err)
		default:
			s.failCall(err)
		}
	})
}

func (s *session) sessionOpened(result openResult) {
	if s.id = cmp.Or(result.SessionID, s.spec.Resume); s.id == "" {
		s.fail("the agent opened a session without an id; check that `command` and `args` start it in ACP mode")
		return
	}
	s.settings = result.settings
	s.dialect.opened(func() { s.choose(s.startingSettings(), s.becomeReady) })
}

// becomeReady fails rather than let a case run with settings other than those
// that were asked for.
func (s *session) becomeReady(settingsError error) {
	if settingsError != nil {
		s.fail("%v", settingsError)
		return
	}
	mode, model, effort := s.settings.find(modeCategory), s.settings.find(modelCategory), s.settings.find(effortCategory)
	s.capabilities.SetMode, s.capabilities.SetModel, s.capabilities.SetEffort = mode != nil, model != nil, effort != nil && len(s.about.Efforts) > 0
	s.reported = drivers.Settings{Mode: mode.current(), Model: model.current(), Effort: effort.current()}
	s.firstMode, s.model = mode.current(), cmp.Or(model.current(), s.spec.Model)

	identity := &drivers.Identity{Mode: mode.current(), Model: s.model, Effort: effort.current()}
	if s.capabilities.Resume {
		identity.Session = s.id
	}
	if s.reopen != nil {
		identity.ResumeCommand = slices.Concat([]string{cmp.Or(s.reopenWith, s.spec.Command, s.about.Program)}, s.reopen, []string{s.id})
	}
	s.emit(drivers.Main, identity)
	s.emit(drivers.Main, &drivers.Ready{Capabilities: s.capabilities})
	s.ready = true
	s.reportSettings()
	if wanted := s.dialect.greeting(); wanted.unknownMode && wanted.mode == "" {
		s.warnOfMode()
	}
}
