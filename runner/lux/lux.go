// Package lux opens the folder in which lux kept a case, as a run of one case.
package lux

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/subprocess"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/workspace"
)

// LogName is the one file that a folder of lux's must have. The rest add to it.
const LogName = "events.jsonl"

// longestRun bounds the times that are believed, since an agent sets its own.
const longestRun = 30 * 24 * time.Hour

var bom = []byte("\uFEFF")

// IsFolder reports whether dir is one that lux wrote.
func IsFolder(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, LogName))
	return err == nil && !journal.Exists(dir)
}

// Open translates the folder in which lux kept a case into a run of that one
// case. Its journal is unlinked at once, and lasts for as long as it is open.
func Open(dir string) (*journal.File, error) {
	log, err := os.Open(filepath.Join(dir, LogName))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	scratch, err := os.MkdirTemp("", "fanloft-lux-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	l := &importer{dir: dir, out: journal.Create(scratch), open: map[string][]*journal.Asked{}}
	err = l.translate(bufio.NewReader(log))
	l.out.Close()
	if err := cmp.Or(err, l.out.Err()); err != nil {
		return nil, fmt.Errorf("cannot open the run that lux kept in %s: %w", dir, err)
	}
	return journal.Open(scratch)
}

// An importer is the sink through which lux's log becomes a journal.
type importer struct {
	dir string
	out *journal.Writer
	// agent is nil until the first line.
	agent    *subprocess.Translator
	answerer string
	damaged  []string

	started time.Time
	now     time.Duration
	wire    int64
	asked   int
	open    map[string][]*journal.Asked
	ending  *journal.CaseEnded
}

func (l *importer) translate(log *bufio.Reader) error {
	for {
		line, err := log.ReadBytes('\n')
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, bom)); len(line) > 0 {
			l.take(line)
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return err
		case l.agent == nil:
			return errors.New(LogName + " is empty")
		default:
			l.finish()
			return nil
		}
	}
}

func (l *importer) take(line []byte) {
	var head struct {
		Type string  `json:"type"`
		TS   float64 `json:"ts"`
	}
	err := jsonx.Decode(line, &head)
	at := time.UnixMilli(int64(min(max(head.TS, 0), 1e13)))
	if l.agent == nil {
		l.begin(at)
	}
	if since := at.Sub(l.started); since < longestRun {
		l.now = max(l.now, since)
	}
	switch {
	case err != nil:
		l.record(drivers.Main, &journal.Damaged{})
	case head.Type == "lifecycle":
	case head.Type == "responded":
		l.Wire(drivers.ToAgent, line)
		l.settle(line)
	default:
		l.Wire(drivers.FromAgent, line)
		l.agent.Line(line)
	}
}

// read fills in what it can from one of the folder's other files. lux writes
// some of them last, so a run that was cut short lacks them.
func (l *importer) read(name string, into any) {
	data, err := os.ReadFile(filepath.Join(l.dir, name))
	if err == nil && jsonx.Decode(bytes.TrimPrefix(data, bom), into) != nil {
		l.damaged = append(l.damaged, name)
	}
}

func (l *importer) begin(firstLine time.Time) {
	type named struct {
		Name string `json:"name"`
	}
	var run struct {
		StartedAt time.Time `json:"startedAt"`
		Driver    named     `json:"driver"`
		Answerer  named     `json:"answerer"`
	}
	var task struct {
		ID     string `json:"id"`
		Prompt string `json:"prompt"`
	}
	l.read("run.json", &run)
	l.read("case.json", &task)
	l.agent, l.started = subprocess.NewTranslator(l), cmp.Or(run.StartedAt, firstLine)
	if l.answerer = cmp.Or(run.Answerer.Name, "lux"); l.answerer == "terminal" {
		l.answerer = journal.ByOperator
	}

	driver := cmp.Or(run.Driver.Name, "lux")
	l.out.Append(&journal.Record{Body: &journal.RunStarted{ID: filepath.Base(l.dir), Started: l.started}})
	l.record(drivers.Main, &journal.CaseAdded{ID: cmp.Or(task.ID, "lux"), Agent: driver, Driver: driver, Prompt: task.Prompt})
	l.record(drivers.Main, &journal.CaseStarted{})
	l.record(drivers.Main, &journal.UserMessage{Text: task.Prompt})
}

func (l *importer) record(agent string, body drivers.Body) {
	l.out.Throttle()
	l.out.Append(&journal.Record{At: l.now, Case: 1, Agent: agent, Wire: l.wire, Body: body})
}

// Wire implements [drivers.Sink].
func (l *importer) Wire(direction drivers.Direction, line []byte) {
	l.wire = l.out.AppendWire(l.now, 1, direction, line)
}

// Emit implements [drivers.Sink].
func (l *importer) Emit(agent string, body drivers.Body) {
	switch b := body.(type) {
	case *drivers.Prompt:
		l.asked++
		asked := &journal.Asked{N: l.asked, For: l.answerer, Prompt: b}
		l.open[b.ID] = append(l.open[b.ID], asked)
		l.record(agent, asked)
	case *drivers.Withdrawn: // lux knows no such line, and answers all the same
	case *drivers.Done:
		l.end(&journal.CaseEnded{Status: journal.Done})
	case *drivers.Failure:
		l.end(&journal.CaseEnded{Status: journal.Failed, Reason: b.Reason})
	default:
		l.record(agent, body)
	}
}

func (l *importer) end(ending *journal.CaseEnded) {
	l.ending = ending
	l.record(drivers.Main, &journal.AgentExited{Status: ending.Status})
}

// A response is how lux logs an answer.
type response struct {
	ID       string       `json:"id"`
	Approved bool         `json:"approved"`
	Reason   string       `json:"reason"`
	Text     string       `json:"text"`
	Payload  drivers.JSON `json:"payload"`
}

func (l *importer) settle(line []byte) {
	var answer response
	if jsonx.Decode(line, &answer) != nil {
		l.record(drivers.Main, &journal.Damaged{})
	} else if waiting := l.open[answer.ID]; len(waiting) > 0 {
		l.open[answer.ID] = waiting[1:]
		l.record(drivers.Main, &journal.Settled{N: waiting[0].N, By: l.answerer, Answer: answer.answerTo(waiting[0].Prompt)})
	}
}

func (r response) answerTo(prompt *drivers.Prompt) drivers.Answer {
	switch {
	case prompt.EndOfTurn:
		var turn response
		if jsonx.Decode(r.Payload, &turn) != nil || turn.Text == "" { // only a reply has a text
			return drivers.Answer{Outcome: drivers.Denied}
		}
		return drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{turn.Text}}}
	case prompt.Type == drivers.Ask:
		return drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{r.Text}}}
	case prompt.Type == drivers.Custom:
		return drivers.Answer{Outcome: drivers.Answered, Payload: r.Payload}
	case r.Approved:
		return drivers.Answer{Outcome: drivers.Approved, Reason: r.Reason}
	}
	return drivers.Answer{Outcome: drivers.Denied, Reason: r.Reason}
}

func (l *importer) finish() {
	if l.wire = 0; l.ending == nil {
		l.end(&journal.CaseEnded{Status: journal.Interrupted, Reason: "lux's log ends before the case does"})
	}
	var artifacts []workspace.Artifact
	if l.read("artifacts.json", &artifacts); len(artifacts) > 0 {
		l.record(drivers.Main, &journal.Collected{Artifacts: artifacts})
	}
	if results := l.assertions(); len(results) > 0 {
		l.record(drivers.Main, &journal.Checked{Results: results})
	}
	for _, name := range l.damaged {
		l.record(drivers.Main, &drivers.Notice{Warning: true, Text: "lux's " + name + " is damaged, so some of it is left out"})
	}
	l.record(drivers.Main, l.ending)
	l.out.Append(&journal.Record{At: l.now, Body: &journal.RunEnded{}})
}

func (l *importer) assertions() []journal.CheckResult {
	var grading struct {
		Assertions []struct {
			Name    string `json:"name"`
			Passed  bool   `json:"passed"`
			Comment string `json:"comment"`
		} `json:"assertions"`
	}
	damagedBefore := len(l.damaged)
	l.read("grading.json", &grading)
	var results []journal.CheckResult
	for _, a := range grading.Assertions {
		results = append(results, journal.CheckResult{Name: a.Name, Passed: a.Passed, Expected: "lux's assertion to hold", Actual: a.Comment})
	}
	if len(l.damaged) > damagedBefore { // the verdict that was lost may have been a failure
		results = append(results, journal.CheckResult{Name: "grading.json", Expected: "lux's verdicts", Actual: "a damaged file", Fault: true})
	}
	return results
}
