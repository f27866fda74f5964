package report

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

// The fields of these types are a contract: add to them, and change none.

type runJSON struct {
	Run        string    `json:"run"`
	Dir        string    `json:"dir"`
	File       *string   `json:"file"`
	Started    time.Time `json:"started"`
	Ended      bool      `json:"ended"`
	Passed     bool      `json:"passed"`
	DurationMs int64     `json:"durationMs"`
	spendJSON
	// Succeeded is what the exit status says. It differs from Passed only by PassRates.
	Succeeded    bool       `json:"succeeded"`
	PassRates    []gateJSON `json:"passRates"`
	DamagedLines int        `json:"damagedLines"`
	Cases        []caseJSON `json:"cases"`
}

type gateJSON struct {
	Agent    *string `json:"agent"`
	Required float64 `json:"required"`
	rateJSON
	Met bool `json:"met"`
}

type spendJSON struct {
	Usage         *drivers.Usage `json:"usage"`
	UsagePartial  bool           `json:"usagePartial"`
	CostUSD       *float64       `json:"costUsd"`
	CostEstimate  bool           `json:"costEstimate"`
	CostPartial   bool           `json:"costPartial"`
	UnpricedCalls int            `json:"unpricedCalls"`
}

type caseJSON struct {
	ID         string         `json:"id"`
	Group      string         `json:"group"`
	Agent      string         `json:"agent"`
	Driver     string         `json:"driver"`
	Status     journal.Status `json:"status"`
	Reason     string         `json:"reason"`
	Stderr     string         `json:"stderr"`
	Passed     bool           `json:"passed"`
	Fault      bool           `json:"fault"`
	Removed    bool           `json:"removed"`
	Attempts   int            `json:"attempts"`
	DurationMs int64          `json:"durationMs"`
	WaitingMs  int64          `json:"waitingMs"`
	spendJSON
	Persona       *spendJSON            `json:"persona"`
	Workspace     *string               `json:"workspace"`
	Branch        *string               `json:"branch"`
	Session       *string               `json:"session"`
	ResumeCommand []string              `json:"resumeCommand"`
	Agents        []agentJSON           `json:"agents"`
	Interrupts    []interruptJSON       `json:"interrupts"`
	Checks        []journal.CheckResult `json:"checks"`
	Metrics       drivers.JSON          `json:"metrics"`
	Artifacts     []workspace.Artifact  `json:"artifacts"`
	Judge         *spendJSON            `json:"judge"`
	// Earlier are the attempts that a rerun replaced, oldest first.
	Earlier []caseJSON `json:"earlier"`
}

type agentJSON struct {
	ID           string         `json:"id"`
	ParentID     *string        `json:"parentId"`
	Name         string         `json:"name"`
	Model        *string        `json:"model"`
	Status       string         `json:"status"`
	DurationMs   int64          `json:"durationMs"`
	ToolCalls    int            `json:"toolCalls"`
	FailedCalls  int            `json:"failedCalls"`
	Usage        *drivers.Usage `json:"usage"`
	SubtreeUsage *drivers.Usage `json:"subtreeUsage"`
}

type interruptJSON struct {
	ID      string             `json:"id"`
	Kind    drivers.PromptType `json:"kind"`
	AgentID string             `json:"agentId"`
	Outcome *drivers.Outcome   `json:"outcome"`
	By      *string            `json:"by"`
	Reason  string             `json:"reason"`
}

var agentStatuses = map[journal.Status]string{
	journal.Running: "running", journal.Waiting: "running", journal.Done: "completed", journal.Idle: "completed",
	journal.Failed: "failed", journal.Stopped: "cancelled", journal.Interrupted: "interrupted",
}

// JSON writes the document of the run that is stored in dir.
func JSON(w io.Writer, run *state.Run, dir string) error {
	complete := (run.Ended || run.Conversation) && run.Events > 0
	document := runJSON{
		Run: run.ID, Dir: dir, File: orNull(run.File), Started: run.Started.UTC().Truncate(time.Millisecond),
		Ended: run.Ended, Passed: complete && run.Passed(), DurationMs: run.Now.Milliseconds(),
		Succeeded: complete && run.Succeeded(), spendJSON: spendOf(run.Tally()), DamagedLines: run.Damaged,
	}
	for _, gate := range run.Gates() {
		document.PassRates = append(document.PassRates, gateJSON{orNull(gate.Agent), gate.Required, rateJSON{gate.Passed, gate.Attempts}, gate.Met()})
	}
	for _, c := range run.Cases {
		latest := caseOf(c, run.Now)
		latest.Removed = run.IsRemoved(c)
		document.Cases = append(document.Cases, latest)
	}
	return writeJSON(w, document)
}

func writeJSON(w io.Writer, document any) error {
	data, err := json.Marshal(document, jsonx.Lenient, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	_, err = w.Write(append(escapeUnseen(data), '\n'))
	return err
}

func caseOf(c *state.Case, now time.Duration) caseJSON {
	out := caseJSON{
		ID: c.ID, Group: c.Group, Agent: c.Agent, Driver: c.Driver,
		Status: c.Status, Reason: c.Reason, Stderr: c.Stderr, Passed: c.Passed(), Fault: c.AtFault(), Attempts: c.Attempts,
		DurationMs: c.Clock.At(now).Milliseconds(), WaitingMs: c.Waited.At(now).Milliseconds(), spendJSON: spendOf(c.Tally()),
		Workspace: orNull(c.Workspace.Dir), Branch: orNull(c.Workspace.Branch),
		Session: orNull(c.Session), ResumeCommand: c.ResumeCommand,
		Agents: agentsOf(c, now), Checks: c.Checks, Metrics: metricsOf(c), Artifacts: c.Artifacts,
	}
	if c.Persona.Known {
		out.Persona = new(spendOf(c.Persona))
	}
	if c.Judge.Known {
		out.Judge = new(spendOf(c.Judge))
	}
	for _, attempt := range c.Earlier {
		out.Earlier = append(out.Earlier, caseOf(attempt, now))
	}
	for i := range c.Decisions.Len() {
		d := c.Decisions.At(i)
		out.Interrupts = append(out.Interrupts, interruptJSON{
			ID: d.ID, Kind: d.Type, AgentID: c.Agents[d.Agent].ID, Outcome: orNull(d.Outcome), By: orNull(d.By), Reason: d.Reason,
		})
	}
	return out
}

// agentsOf lists parents before their children. A queued case has no agent yet.
func agentsOf(c *state.Case, now time.Duration) []agentJSON {
	if c.Main().Status() == journal.Queued {
		return nil
	}
	agents, subtrees := make([]agentJSON, 0, len(c.Agents)), c.SubtreeTallies()
	for a := range c.Main().Subtree() {
		out := agentJSON{
			ID: a.ID, Name: a.Name, Model: orNull(a.Model), Status: agentStatuses[a.Status()],
			DurationMs: a.Clock.At(now).Milliseconds(), ToolCalls: a.Calls, FailedCalls: a.Failures,
			Usage: usageOf(a.Tally), SubtreeUsage: usageOf(subtrees[a.Index]),
		}
		if a.Parent != nil {
			out.ParentID = &a.Parent.ID
		}
		agents = append(agents, out)
	}
	return agents
}

func spendOf(t state.Tally) spendJSON {
	spend := spendJSON{
		Usage: usageOf(t), UsagePartial: t.Known && t.Gaps,
		CostEstimate: t.Estimate, CostPartial: t.PartlyPriced(), UnpricedCalls: t.Unpriced,
	}
	if t.Priced {
		spend.CostUSD = new(math.Round(t.USD*1e9) / 1e9) // without the noise of adding floats
	}
	return spend
}

func usageOf(t state.Tally) *drivers.Usage {
	if !t.Known {
		return nil
	}
	return &t.Usage
}

func orNull[T ~string](s T) *T {
	if s == "" {
		return nil
	}
	return &s
}

// maxMetricsDepth keeps the document within what common JSON readers take.
const maxMetricsDepth = 64

func metricsOf(c *state.Case) drivers.JSON {
	if c.Metrics.Kind() != '{' {
		return drivers.JSON("{}")
	}
	for decoder := jsontext.NewDecoder(bytes.NewReader(c.Metrics), jsonx.Lenient); ; {
		if _, err := decoder.ReadToken(); err != nil || decoder.StackDepth() > maxMetricsDepth {
			return fmt.Appendf(nil, `{"error":"the metrics are not JSON of at most %d levels"}`, maxMetricsDepth)
		} else if decoder.StackDepth() == 0 {
			return c.Metrics
		}
	}
}

// escapeUnseen spells out the controls that JSON lets stand in a string, such
// as U+009B, since the document may go to a terminal.
func escapeUnseen(data []byte) []byte {
	safe := make([]byte, 0, len(data)+1)
	for _, r := range string(data) {
		if r < '\x7f' || unicode.IsGraphic(r) {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return safe
}
