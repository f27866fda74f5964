// Package runtest writes runs for the tests of the packages that read them.
package runtest

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// These runs were recorded once, and are never to be changed. The later two have
// the kinds of record that were added to version 1, and no wire log.
const (
	VersionOne             = "../replay/testdata/v1"
	VersionOneConversation = VersionOne + "-conversation"
	VersionOneJudged       = VersionOne + "-judged"
)

// A Recording is a run that a test writes. It is live until it is closed.
type Recording struct {
	*journal.Writer
	Dir     string
	Now     time.Duration
	Records []journal.Record
}

// Record starts a run in dir.
func Record(dir string) *Recording {
	r := &Recording{Writer: journal.Create(dir), Dir: dir}
	r.Add(0, drivers.Main, &journal.RunStarted{ID: filepath.Base(dir), Started: time.Now()})
	return r
}

func (r *Recording) Add(index int, agent string, bodies ...drivers.Body) {
	for _, body := range bodies {
		record := journal.Record{At: r.Now, Case: index, Agent: agent, Body: body}
		r.Append(&record)
		r.Records = append(r.Records, record)
	}
	r.Flush()
}

func (r *Recording) Begin(index int, id string) {
	r.Add(index, drivers.Main, &journal.CaseAdded{ID: id}, &journal.CaseStarted{}, &journal.UserMessage{Text: "Go."}, &drivers.Ready{})
}

func Asked(n int) *journal.Asked {
	return &journal.Asked{N: n, For: journal.ByOperator, Prompt: &drivers.Prompt{ID: fmt.Sprint("p", n), Type: drivers.Approve}}
}

func Settled(n int, outcome drivers.Outcome) *journal.Settled {
	return &journal.Settled{N: n, By: journal.ByOperator, Answer: drivers.Answer{Outcome: outcome}}
}

func Equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %+v, want %+v", what, got, want)
	}
}

func WantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, want one that says %q", err, text)
	}
}
