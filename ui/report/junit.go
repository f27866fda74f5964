package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

type junitSuite struct {
	Name      string        `xml:"name,attr"`
	Tests     int           `xml:"tests,attr"`
	Failures  int           `xml:"failures,attr"`
	Errors    int           `xml:"errors,attr"`
	Skipped   int           `xml:"skipped,attr"`
	Time      string        `xml:"time,attr"`
	Timestamp string        `xml:"timestamp,attr"`
	Run       junitProperty `xml:"properties>property"`
	Cases     []junitCase   `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *junitCause `xml:"failure"`
	Error   *junitCause `xml:"error"`
	Skipped *junitCause `xml:"skipped"`
	Output  string      `xml:"system-out,omitempty"`
}

type junitCause struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// JUnit writes a test case for each case. What the agent got wrong is a
// failure, a case that never started is skipped, and the rest are errors.
func JUnit(w io.Writer, run *state.Run) error {
	run = run.Counted()
	suite := junitSuite{
		Name: suiteName(run), Run: junitProperty{"run", text.Line(run.ID)}, Tests: len(run.Cases), Time: seconds(run.Now),
		Timestamp: run.Started.UTC().Format("2006-01-02T15:04:05"),
	}
	for _, c := range run.Cases {
		test := junitCase{
			Name: text.Line(c.ID), Class: text.Line(cmp.Or(c.Agent, "fanloft")), Time: seconds(c.Clock.At(run.Now)),
			Output: strings.TrimSpace(spending(c.Tally()) + "\n" + strings.Join(passedByJudges(c), "\n")),
		}
		switch {
		case c.Passed():
		case !c.AtFault() && !c.Clock.Started:
			test.Skipped = causeOf(c)
			suite.Skipped++
		case !c.AtFault() && (c.Status == journal.Done || c.Status == journal.Idle || c.Status == journal.Failed):
			test.Failure = causeOf(c)
			suite.Failures++
		default:
			test.Error = causeOf(c)
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, test)
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

// suiteName is the same in every run, on any machine, since CI servers follow a
// test from build to build by it.
func suiteName(run *state.Run) string {
	stem := strings.TrimSuffix(filepath.Base(run.File), filepath.Ext(run.File))
	if run.File == "" || stem == "fanloft" {
		return "fanloft"
	}
	return "fanloft " + text.Line(stem)
}

func causeOf(c *state.Case) *junitCause {
	lines := causes(c)
	if len(lines) == 0 {
		return &junitCause{Message: text.Line(Verdict(c))}
	}
	return &junitCause{Message: brief(lines[0], 200), Detail: strings.Join(lines, "\n")}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
