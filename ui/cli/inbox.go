package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

func (a *app) inboxCommand() *cobra.Command {
	c := &cobra.Command{Use: "inbox", Short: "List what waits for you, in any run", Args: operands(0, 0)}
	asJSON := c.Flags().Bool("json", false, "print the prompts as JSON, each with its whole text")
	a.runs.declare(c.Flags())
	c.RunE = action(func([]string) error {
		waiting, err := a.waiting()
		switch {
		case err != nil:
			return err
		case *asJSON:
			return report.InboxJSON(os.Stdout, waiting.Prompts)
		case len(waiting.Prompts)+len(waiting.Turns) == 0:
			warn("nothing waits for you")
			return nil
		}
		return printLines(report.Inbox(waiting)...)
	})
	return c
}

// waiting returns the prompts and the turns of all runs, oldest first.
func (a *app) waiting() (report.Waiting, error) {
	folder, err := a.folder()
	if err != nil {
		return report.Waiting{}, err
	}
	defer folder.Close()
	entries, err := a.runs.list()
	for _, entry := range entries {
		if entry.Conversation || entry.Live {
			_, _ = folder.Open(entry.Dir) // one that cannot be read has nothing waiting
		}
	}
	folder.Live()
	runs := client.New()
	defer runs.Close()
	for _, link := range folder.Links() {
		if problem := link.Summary().Problem; runs.Add(link).Summary.Live && problem != "" {
			warn("%s: %s", link.Summary().ID, problem)
		}
	}
	watcher, unwatched := a.watcher(folder)
	if unwatched != nil {
		warn("sessions that were started elsewhere are left out: %v", unwatched)
		return waitingIn(runs), err
	}
	defer watcher.Close()
	for _, session := range watcher.Live(context.Background()) {
		runs.Add(session)
	}
	return waitingIn(runs), err
}

func waitingIn(runs *client.Client) report.Waiting {
	waiting := report.Waiting{Prompts: runs.Inbox(), Turns: runs.Turns(), Runs: map[string]*api.Summary{}}
	for _, run := range runs.Runs() {
		waiting.Runs[run.Summary.ID] = run.Summary
	}
	return waiting
}

type answerFlags struct {
	approve, deny bool
	reason        string
	texts         []string
}

func (a *app) answerCommand() *cobra.Command {
	var f answerFlags
	c := &cobra.Command{
		Use: "answer ID", Short: "Approve, deny or answer a prompt", Args: operands(1, 1), ValidArgsFunction: firstOperand(a.promptIDs),
		Long: "ID is one that fanloft inbox lists. The status is 1 if that prompt is settled or unknown.",
		RunE: func(c *cobra.Command, operands []string) error {
			switch given := len(slices.DeleteFunc([]bool{f.approve, f.deny, f.texts != nil}, func(set bool) bool { return !set })); {
			case given != 1:
				return usageErrorf("give one of --approve, --deny and --text")
			case c.Flags().Changed("reason") && !f.deny:
				return usageErrorf("--reason goes with --deny")
			case slices.ContainsFunc(f.texts, func(text string) bool { return strings.TrimSpace(text) == "" }):
				return usageErrorf("the answer is empty")
			}
			return a.answer(operands[0], f)
		},
	}
	c.Flags().BoolVar(&f.approve, "approve", false, "allow the request")
	c.Flags().BoolVar(&f.deny, "deny", false, "refuse the request, or decline the question")
	c.Flags().StringVar(&f.reason, "reason", "", "tell the agent this `TEXT` with a denial")
	c.Flags().StringArrayVar(&f.texts, "text", nil, "answer with this `TEXT`; once for each of the prompt's questions")
	a.runs.declare(c.Flags())
	return c
}

func (a *app) answer(id string, f answerFlags) error {
	unknown := fmt.Errorf("there is no prompt %q; fanloft inbox lists those that wait", id)
	name, n, ok := api.ParsePromptKey(id)
	if !ok {
		return unknown
	}
	run, done, err := a.open(name)
	if err != nil {
		return unknown
	}
	defer done()
	// An id is never shortened: another run's prompt could come to match it.
	summary := run.Summary()
	if summary.ID != name {
		return unknown
	}
	answer := drivers.Answer{Outcome: drivers.Denied, Reason: f.reason}
	if i := slices.IndexFunc(summary.Prompts, func(p *api.Prompt) bool { return p.N == n }); i >= 0 {
		if answer, err = f.answerTo(summary.Prompts[i]); err != nil {
			return err
		}
	} else {
		answer.Outcome = "" // no prompt takes this, so the engine only says why that one no longer waits
	}
	_, err = run.Do(context.Background(), api.Answer{Prompt: n, Answer: answer, From: "fanloft answer"})
	return err
}

func (f answerFlags) answerTo(prompt *api.Prompt) (drivers.Answer, error) {
	switch approval := prompt.Type == drivers.Approve; {
	case prompt.ReadOnly != "":
		return drivers.Answer{}, errors.New(prompt.ReadOnly)
	case f.deny:
		return drivers.Answer{Outcome: drivers.Denied, Reason: f.reason}, nil
	case approval && f.approve:
		return drivers.Answer{Outcome: drivers.Approved}, nil
	case approval:
		return drivers.Answer{}, errors.New("that prompt asks for approval; use --approve or --deny")
	case len(f.texts) != max(len(prompt.Questions), 1):
		return drivers.Answer{}, fmt.Errorf("that prompt has %s; give --text once for each, or --deny", text.Count(max(len(prompt.Questions), 1), "question"))
	case prompt.Type == drivers.Custom:
		return drivers.Answer{Outcome: drivers.Answered, Payload: api.CustomAnswer(f.texts[0])}, nil
	}
	answer := drivers.Answer{Outcome: drivers.Answered}
	for _, reply := range f.texts {
		answer.Replies = append(answer.Replies, []string{reply})
	}
	return answer, nil
}
