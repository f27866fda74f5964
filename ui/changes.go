package ui

import (
	"context"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// changes shows what a case did to its workspace, once git has said.
func changes(m *model, c *state.Case) *document {
	info, index, title := workspace.Info(c.Workspace), c.Index, "Changes of "+short(c.ID)
	saying := func(words string) page {
		return page{title: title, lay: func(s *scene, w int) []string { return text.Wrap(s.th.Dim.Paint(text.Clean(words)), w) }}
	}
	if info.Dir == "" {
		return &document{page: saying("This case has no workspace yet.")}
	}
	doc := &document{page: saying("Comparing" + m.th.Glyphs.Ellipsis)}
	m.background(func(ctx context.Context) task {
		list, err := info.Changes(ctx)
		return func(*model) {
			switch doc.th = nil; {
			case err != nil:
				doc.page = saying(err.Error())
			case len(list) == 0:
				doc.page = saying("Nothing has changed in " + info.Dir + ".")
			default:
				doc.page = diffPage(title, info, list)
			}
		}
	})
	if info.Kind != workspace.Here {
		// What is applied or removed must be what is on show, and at rest.
		whenSettled := func(do func(*model, workspace.Info)) func() {
			return func() {
				if c := m.run.Case(index); c == nil || !c.Status.Ended() || m.position.Following {
					m.warn("The case has not ended, or its run goes on elsewhere.")
				} else if workspace.Info(c.Workspace) != info {
					m.warn("The case has gone on since. Open its changes again.")
				} else {
					do(m, info)
				}
			}
		}
		doc.actions = []documentAction{{keys.Apply, whenSettled(applyChanges)}, {keys.Remove, whenSettled(removeWorkspace)}}
	}
	return doc
}

func diffPage(title string, info workspace.Info, list []drivers.Change) page {
	return page{title: title + ": " + text.Count(len(list), "file"), lay: func(s *scene, w int) []string {
		where := s.dots(string(info.Kind), text.Line(info.Branch), text.Line(info.Dir))
		return sections(text.Wrap(s.th.Dim.Over(where), w), render.Renderer{Theme: s.th, Workspace: info.Dir}.Changes(list, w))
	}}
}

// toTheEnd does work on the user's files, which quitting must not cut short.
func (m *model) toTheEnd(work func(context.Context) (string, error)) {
	m.unfinished.Add(1)
	outcome := make(chan error, 1)
	var success string
	go func(ctx context.Context) {
		defer m.unfinished.Done()
		var err error
		success, err = work(ctx)
		outcome <- err
	}(context.WithoutCancel(m.ctx))
	m.background(func(context.Context) task {
		if err := <-outcome; err != nil {
			return func(m *model) { m.warn(err.Error()) }
		}
		return func(m *model) { m.tell(success) }
	})
}

func applyChanges(m *model, info workspace.Info) {
	m.confirm(keys.Apply, "apply", func() { m.toTheEnd(info.Apply) },
		"Write these changes to "+info.Source+"? If any of them conflicts, none is made.")
}

func removeWorkspace(m *model, info workspace.Info) {
	m.background(func(ctx context.Context) task {
		losses, err := info.Losses(ctx)
		return func(m *model) {
			if err != nil {
				m.warn(err.Error())
				return
			}
			lines := []string{"Remove " + info.Root + "? It holds nothing that exists only there."}
			if !losses.None() {
				lines = slices.Concat([]string{"Remove " + info.Root + "? These exist only there:"}, losses.Commits, losses.Files)
			}
			m.confirm(keys.Remove, "remove", func() {
				m.toTheEnd(func(ctx context.Context) (string, error) {
					return "The workspace is removed.", info.Remove(ctx, losses)
				})
			}, lines...)
		}
	})
}
