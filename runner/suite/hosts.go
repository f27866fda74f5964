package suite

import (
	"strings"

	"github.com/fanloft/fanloft/drivers/host"
)

// host merges the layers of host settings, outermost first. A layer without
// a kind has that of the one before. The last kind wins, and takes its
// settings from all the layers that share it.
func (p *planner) host(layers []opt[hostEntry]) host.Config {
	kind, byKind := "", map[string]host.Config{}
	for _, layer := range layers {
		replace(&kind, layer.Value.Kind)
		if kind == "" {
			p.Add(layer.Line, "host needs a kind: local, ssh, wrapper or e2b")
			continue
		}
		byKind[kind] = p.hostLayer(byKind[kind], kind, layer.Value)
	}
	if kind == "" || kind == "local" {
		return host.Config{}
	}
	config, line := byKind[kind], layers[len(layers)-1].Line
	switch {
	case config.Kind == host.SSH && config.Target == "":
		p.Add(line, "the host ssh needs a target, such as user@machine")
	case config.Kind == host.Wrapper && len(config.Command) == 0:
		p.Add(line, "the host wrapper needs a command, such as [docker, run, -i, IMAGE]")
	}
	return config
}

func (p *planner) hostLayer(config host.Config, kind string, e hostEntry) host.Config {
	config.Kind = host.Kind(kind)
	ssh, wrapper, e2b := config.Kind == host.SSH, config.Kind == host.Wrapper, config.Kind == host.E2B
	p.only("the host "+kind,
		use{"dir", e.Dir.Mark, ssh || wrapper || e2b},
		use{"target", e.Target.Mark, ssh}, use{"args", e.Args.Mark, ssh},
		use{"command", e.Command.Mark, wrapper}, use{"shared_loopback", e.SharedLoopback.Mark, wrapper},
		use{"api_key", e.APIKey.Mark, e2b}, use{"domain", e.Domain.Mark, e2b}, use{"template", e.Template.Mark, e2b},
		use{"sandbox", e.Sandbox.Mark, e2b}, use{"setup_script", e.SetupScript.Mark, e2b})

	replace(&config.Dir, e.Dir)
	replace(&config.Target, e.Target)
	replace(&config.Args, e.Args)
	replace(&config.SharedLoopback, e.SharedLoopback)
	replace(&config.APIKey, e.APIKey)
	replace(&config.Domain, e.Domain)
	replace(&config.Template, e.Template)
	replace(&config.Sandbox, e.Sandbox)
	if strings.HasPrefix(e.Target.Value, "-") {
		p.Add(e.Target.Line, "target cannot start with a dash; options for ssh go in args")
	}
	if words := e.Command.Value; len(words) > 0 {
		config.Command = append([]string{p.program(words[0])}, words[1:]...)
	}
	if e.SetupScript.Set {
		p.stat("setup_script", e.SetupScript)
		config.SetupScript = p.path(e.SetupScript.Value)
	}
	return config
}
