package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Project returns the folder of a run's repository or, outside one, its own.
func Project(s *api.Summary) string { return cmp.Or(s.Repo, s.Folder) }

// ProjectName is the last part of [Project], as raw text.
func ProjectName(s *api.Summary) string { return filepath.Base(cmp.Or(Project(s), "unknown folder")) }

// CaseName is what the operator knows a case by, as raw text: its id, or a conversation's title.
func (r *Run) CaseName(id string) string {
	if r.Summary.Conversation {
		return r.Summary.Title
	}
	return id
}

// PathOf names a case of the selected run, or an agent by the way to it, within w cells.
func (vc *Context) PathOf(c *state.Case, a *state.Agent, w int) string {
	name := c.ID
	if c.Index != 0 {
		name = vc.Run.CaseName(c.ID)
	}
	if c.Replaced > 0 {
		name += fmt.Sprintf(" (attempt %d)", c.Replaced)
	}
	if a == nil {
		return vc.path(name, nil, w)
	}
	var names []string
	for _, step := range a.Path() {
		names = append(names, step.Name)
	}
	return vc.agentPath(name, names, w)
}

// Asker names the agent that raised a prompt, within w cells.
func (vc *Context) Asker(prompt *api.Prompt, w int) string {
	return vc.inRun(prompt.Run, prompt.Case, w, func(caseName string) string { return vc.agentPath(caseName, prompt.Path, w) })
}

// Speaker names the case whose turn has ended, within w cells.
func (vc *Context) Speaker(turn api.Turn, w int) string {
	return vc.inRun(turn.Run, turn.Case, w, func(caseName string) string { return vc.path(caseName, nil, w) })
}

// inRun calls a conversation by its title. In an overview, the project and the
// run come first as far as they fit.
func (vc *Context) inRun(runID, caseID string, w int, name func(caseName string) string) string {
	const titleWidth = 40
	run, g := vc.RunByID(runID).Summary, &vc.Theme.Glyphs
	title := text.Cut(text.Short(run.Title), titleWidth, g.Ellipsis)
	var outer []string
	if Project(run) != "" {
		outer = append(outer, text.Short(ProjectName(run)))
	}
	if run.Conversation {
		caseID = title
	} else {
		outer = append(outer, title)
	}
	who := name(caseID)
	for ; vc.Overview && len(outer) > 0; outer = outer[:len(outer)-1] {
		if whole := strings.Join(append(slices.Clip(outer), who), " "+g.Separator+" "); text.Width(whole) <= w {
			return whole
		}
	}
	return who
}

func (vc *Context) agentPath(caseName string, subagents []string, w int) string {
	if len(subagents) == 0 {
		subagents = []string{"main"}
	}
	return vc.path(caseName, subagents, w)
}

// path drops the middle first: who asks, and in which case, matter most.
func (vc *Context) path(caseName string, agents []string, w int) string {
	const mostNames = 12
	names := []string{text.Short(caseName)}
	for _, name := range agents[max(len(agents)-mostNames, 0):] {
		names = append(names, text.Short(name))
	}
	if len(agents) > mostNames {
		names[1] = vc.Theme.Glyphs.Ellipsis
	}
	join := func() string { return strings.Join(names, " "+vc.Theme.Glyphs.Separator+" ") }
	for len(names) > 2 && text.Width(join()) > w {
		if names[1] != vc.Theme.Glyphs.Ellipsis {
			names[1] = vc.Theme.Glyphs.Ellipsis
			continue
		} else if len(names) == 3 {
			break
		}
		names = slices.Delete(names, 2, 3)
	}
	if over := text.Width(join()) - w; over > 0 && len(names) > 1 {
		names[0] = text.Cut(names[0], max(text.Width(names[0])-over, w/2), vc.Theme.Glyphs.Ellipsis)
	}
	return text.Cut(join(), w, vc.Theme.Glyphs.Ellipsis)
}

// SelectionTitle names what is selected within w cells, with its agent, model,
// permission mode and context. Where room is short, the mode is the last to go.
func (vc *Context) SelectionTitle(w int) string {
	const leastName, longestFact = 24, 24
	c, a, th := vc.Selected.Case, vc.Selected.Agent, vc.Theme
	if c.Index == 0 {
		return vc.PathOf(c, a, w)
	}
	fact := func(raw string) string { return text.Cut(text.Short(raw), longestFact, th.Glyphs.Ellipsis) }
	shown := cmp.Or(a, c.Main())
	agent, model, mode, context := th.Dim.Paint(fact(c.Agent)), th.Dim.Paint(fact(ModelName(shown.Model))), th.Accent.Paint(fact(modeLabel(c))), ""
	if full := vc.Fullness(shown.Context); full != "" {
		context = th.Dim.Paint("ctx ") + full
	} else if used := shown.Context.Used; used > 0 { // Claude Code's files do not give the window's size
		context = th.Dim.Paint("ctx " + text.Tokens(used))
	}
	facts, name := "", min(text.Width(vc.PathOf(c, a, w)), leastName)
	for _, facts = range []string{vc.Dots(agent, model, mode, context), vc.Dots(model, mode, context), vc.Dots(mode, context), mode} {
		if name+3+text.Width(facts) <= w {
			break
		}
	}
	if facts == "" {
		return vc.PathOf(c, a, w)
	}
	return vc.PathOf(c, a, max(w-3-text.Width(facts), 1)) + th.Dim.Paint(" "+th.Glyphs.Horizontal+" ") + facts
}

func modeLabel(c *state.Case) string {
	if i := slices.IndexFunc(c.Menu.Modes, func(mode drivers.Mode) bool { return mode.ID == c.Mode }); i >= 0 {
		return cmp.Or(c.Menu.Modes[i].Label, c.Mode)
	}
	return c.Mode
}

// ModelName leaves out of a model's id what the agent beside it already says.
func ModelName(id string) string {
	return strings.TrimPrefix(id[strings.LastIndexByte(id, '/')+1:], "claude-")
}

// Fullness says how much of a context window is used, or is empty if that is unknown.
func (vc *Context) Fullness(context drivers.Context) string {
	const nearlyFull = 80
	if context.Used <= 0 || context.Size <= 0 {
		return ""
	}
	percent, style := min(100*float64(context.Used)/float64(context.Size), 100), vc.Theme.Dim
	if percent >= nearlyFull {
		style = vc.Theme.Warning
	}
	return style.Paint(fmt.Sprintf("%.0f%%", percent))
}
