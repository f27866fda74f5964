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
		replace(&kind, layer.value.Kind)
		if kind == "" {
			p.add(layer.line, "host needs a kind: local, ssh, wrapper or e2b")
			continue
		}
		byKind[kind] = p.hostLayer(byKind[kind], kind, layer.value)
	}
	if kind == "" || kind == "local" {
		return host.Config{}
	}
	config, line := byKind[kind], layers[len(layers)-1].line
	switch {
	case config.Kind == host.SSH && config.Target == "":
		p.add(line, "the host ssh needs a target, such as user@machine")
	case config.Kind == host.Wrapper && len(config.Command) == 0:
		p.add(line, "the host wrapper needs a command, such as [docker, run, -i, IMAGE]")
	}
	return config
}

func (p *planner) hostLayer(config host.Config, kind string, e hostEntry) host.Config {
	config.Kind = host.Kind(kind)
	ssh, wrapper, e2b := config.Kind == host.SSH, config.Kind == host.Wrapper, config.Kind == host.E2B
	p.only("the host "+kind,
		use{"dir", e.Dir.mark, ssh || wrapper || e2b},
		use{"target", e.Target.mark, ssh}, use{"args", e.Args.mark, ssh},
		use{"command", e.Command.mark, wrapper}, use{"shared_loopback", e.SharedLoopback.mark, wrapper},
		use{"api_key", e.APIKey.mark, e2b}, use{"domain", e.Domain.mark, e2b}, use{"template", e.Template.mark, e2b},
		use{"sandbox", e.Sandbox.mark, e2b}, use{"setup_script", e.SetupScript.mark, e2b})

	replace(&config.Dir, e.Dir)
	replace(&config.Target, e.Target)
	replace(&config.Args, e.Args)
	replace(&config.SharedLoopback, e.SharedLoopback)
	replace(&config.APIKey, e.APIKey)
	replace(&config.Domain, e.Domain)
	replace(&config.Template, e.Template)
	replace(&config.Sandbox, e.Sandbox)
	if strings.HasPrefix(e.Target.value, "-") {
		p.add(e.Target.line, "target cannot start with a dash; options for ssh go in args")
	}
	if words := e.Command.value; len(words) > 0 {
		config.Command = append([]string{p.program(words[0])}, words[1:]...)
	}
	if e.SetupScript.set {
		p.stat("setup_script", e.SetupScript)
		config.SetupScript = p.path(e.SetupScript.value)
	}
	return config
}
