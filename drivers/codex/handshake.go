package codex

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
)

const adviceConfig = "check Codex's config.toml and this agent's `args`"

type serverInfo struct {
	// UserAgent starts "client/version ", with Codex's own version.
	UserAgent string `json:"userAgent"`
}

type accountInfo struct {
	Account      *struct{} `json:"account"`
	RequiresAuth bool      `json:"requiresOpenaiAuth"`
}

// userConfig is the part of Codex's settings that fanloft's defaults yield to
// or must undo.
type userConfig struct {
	Sandbox     string              `json:"sandbox_mode"`
	Permissions string              `json:"default_permissions"`
	Summary     string              `json:"model_reasoning_summary"`
	MCPServers  map[string]struct{} `json:"mcp_servers"`
}

type threadParams struct {
	ThreadID     string `json:"threadId,omitzero"`
	Ephemeral    bool   `json:"ephemeral,omitzero"`
	ExcludeTurns bool   `json:"excludeTurns,omitzero"`

	Dir      string         `json:"cwd"`
	Model    string         `json:"model,omitzero"`
	Policy   string         `json:"approvalPolicy"`
	Reviewer string         `json:"approvalsReviewer"`
	Sandbox  string         `json:"sandbox,omitzero"`
	Config   map[string]any `json:"config,omitzero"`
}

type threadOpened struct {
	Thread struct {
		ID string `json:"id"`
	} `json:"thread"`
	Model  string `json:"model"`
	Effort string `json:"reasoningEffort"`
}

// step makes one call of the handshake. If it fails, so does the session.
func step[R any](s *session, method string, params any, advice string, next func(R)) {
	protocol.Call(&s.peer, method, params, func(result R, err error) {
		if err != nil {
			s.fail(fmt.Sprintf("Codex refused %s (%v); %s", method, err, advice))
		} else if s.phase == starting {
			next(result)
		}
	})
}

func (s *session) initialize() {
	step(s, "initialize", protocol.InitializeParams, "update Codex", func(server serverInfo) {
		client, _, _ := strings.Cut(server.UserAgent, " ")
		_, version, _ := strings.Cut(client, "/")
		s.emit(s.main, &drivers.Identity{Version: version})
		s.peer.Notify("initialized", nil)
		s.checkLogin()
	})
}

// checkLogin spares a user who is signed out the retries of a doomed turn.
func (s *session) checkLogin() {
	step(s, "account/read", struct{}{}, protocol.AdviceLogin, func(info accountInfo) {
		if info.RequiresAuth && info.Account == nil {
			s.fail("Codex is not logged in; run `codex login`")
			return
		}
		s.readConfig()
	})
}

func (s *session) readConfig() {
	type reply struct {
		Config userConfig `json:"config"`
	}
	params := struct {
		Dir string `json:"cwd"`
	}{s.spec.Dir}
	s.sink.Withhold(drivers.FromAgent, true)
	step(s, "config/read", params, adviceConfig, func(user reply) {
		s.sink.Withhold(drivers.FromAgent, false)
		s.openThread(user.Config)
	})
}

func (s *session) openThread(user userConfig) {
	method, advice := "thread/start", adviceConfig
	if s.spec.Resume != "" {
		method, advice = "thread/resume", "run the case afresh"
	}
	params := threadSettings(s.spec, user)
	next := func(opened threadOpened) { s.threadOpened(opened, params.Policy, user) }
	if !s.spec.NoTools {
		step(s, method, params, advice, next)
		return
	}
	// An older Codex takes this key for the name of a role, and refuses it. It has
	// no switch for version 2 of the multi-agent tools, but a limit.
	params.Config["agents.enabled"] = false
	protocol.Call(&s.peer, method, params, func(opened threadOpened, err error) {
		if err != nil {
			delete(params.Config, "agents.enabled")
			params.Config["features.multi_agent"] = false
			params.Config["features.multi_agent_v2.max_concurrent_threads_per_session"] = 1
			step(s, method, params, advice, next)
		} else if s.phase == starting {
			next(opened)
		}
	})
}

func (s *session) threadOpened(opened threadOpened, policy string, user userConfig) {
	id := opened.Thread.ID
	s.main.id, s.main.model, s.threads[id] = id, opened.Model, s.main
	s.settings.policy, s.settings.effort = policy, cmp.Or(s.spec.Effort, opened.Effort)
	s.emit(s.main, &drivers.Ready{Capabilities: capabilities})
	s.emit(s.main, &drivers.Identity{
		ID: id, Model: opened.Model, Effort: s.settings.effort, Mode: s.settings.mode(), Session: id,
		ResumeCommand: []string{cmp.Or(s.spec.Command, "codex"), "resume", id},
	})

	// These settings hold for later turns too. Without a summary, the model's
	// reasoning is not shown at all.
	first := protocol.TurnParams{
		Input:   protocol.TextInput(append([]string{s.spec.Prompt}, s.queued...)...),
		Effort:  cmp.Or(s.settings.wanted.Effort, s.spec.Effort),
		Summary: cmp.Or(user.Summary, "auto"),
	}
	if s.spec.NoTools {
		first.Environments = jsontext.Value("[]")
	}
	s.queued = nil
	s.applySettings()
	s.startTurn(first)
	s.listModels()
	s.listSkills()
}

func threadSettings(spec drivers.Spec, user userConfig) threadParams {
	params := threadParams{
		ThreadID: spec.Resume, ExcludeTurns: spec.Resume != "",
		Dir: spec.Dir, Model: spec.Model,
		Policy:  policyOption.In(spec.Config),
		Sandbox: sandboxOption.In(spec.Config),
		// Codex can be set to let a model approve in the operator's place.
		Reviewer: "user",
	}
	if params.Sandbox == "" && user.Permissions == "" {
		params.Sandbox = cmp.Or(user.Sandbox, "workspace-write")
	}
	if spec.NoTools {
		params.Policy, params.Sandbox, params.Config = "untrusted", "read-only", withoutTools(user)
		// A persona's reply does not belong among the user's sessions.
		params.Ephemeral = spec.Resume == "" && !spec.KeepOpen
	}
	return params
}

var toolFeatures = []string{"shell_tool", "view_image", "apps", "plugins", "goals", "image_generation", "sleep_tool", "tool_suggest"}

// withoutTools turns tools off. The patch tool has no switch, so the first turn
// also takes away the environment in which it works. The keys are dotted, as a
// table would replace all that the user's own -c flags put in it.
func withoutTools(user userConfig) map[string]any {
	config := map[string]any{"web_search": "disabled"}
	for _, feature := range toolFeatures {
		config["features."+feature] = false
	}
	for name := range user.MCPServers {
		config["mcp_servers."+name+".enabled"] = false
	}
	return config
}
