package claude

import "github.com/fanloft/fanloft/drivers/jsonx"

// Claude Code's shell stays in the folder that a command has moved it to, and a
// permission request does not say which that is. Rules need it to judge a relative
// path, so a hook that decides nothing reports it before each command.
const shellHook = "fanloft-shell"

// shellTools matches the tools that run a command in that shell.
const shellTools = "Bash|Monitor"

func (s *session) onShellHook(id string, asked cliRequest) {
	var input struct {
		Dir     string `json:"cwd"`
		AgentID string `json:"agent_id"`
	}
	if jsonx.Decode(asked.Input, &input) != nil || input.Dir == s.dir {
		delete(s.cli.shellDirs, input.AgentID)
	} else {
		s.cli.shellDirs[input.AgentID] = input.Dir
	}
	s.cli.respond(id, hookReply{})
}
