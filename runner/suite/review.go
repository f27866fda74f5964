package suite

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/rules"
)

// A Review is all that a case file would run and allow, for a user who may not
// have written it.
type Review struct {
	// Lines hold only printable characters, and nothing is cut short.
	Lines []string
	// Fingerprint changes when what is run or allowed does, and not with
	// prompts, ids, limits, comments or the order of the file.
	Fingerprint string

	file string
}

// Review looks at the whole file, whichever cases the flags choose. Its error
// is that of [Source.Plan].
func (s Source) Review(all []drivers.Driver) (Review, error) {
	if _, err := s.Plan(all); err != nil {
		return Review{}, err
	}
	// What is a mistake only without the flags, or in cases that are left out, cannot run.
	plan, err := Source{File: s.File, Content: s.Content, Dir: s.Dir}.plan(all)
	if plan == nil {
		return Review{}, err
	}
	r := reviewer{dir: plan.Dir, found: map[finding]bool{}}
	r.suite(plan)

	review, whole := Review{file: s.File}, []string{}
	for _, f := range slices.SortedFunc(maps.Keys(r.found), finding.compare) {
		// With nothing approved unasked, a denial only spares the user a question.
		if f.topic != limiting || r.approves {
			review.Lines, whole = append(review.Lines, f.text), append(whole, f.text, f.unseen)
		}
	}
	review.Lines, review.Fingerprint = slices.Compact(review.Lines), digest(fmt.Sprintf("%q", whole))
	return review, nil
}

// Known reports whether the user has accepted the file at this path, and what
// it runs and allows is still the same.
func (r Review) Known(configDir string) bool {
	accepted, _ := os.ReadFile(r.record(configDir)) // what cannot be read was not accepted
	return r.file == "" || string(accepted) == r.acceptance()
}

// Accept makes the file known.
func (r Review) Accept(configDir string) error {
	if r.Known(configDir) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(r.record(configDir)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(r.record(configDir), []byte(r.acceptance()), 0o600)
}

// record is a file of its own for each path, so that no two fanlofts share one.
func (r Review) record(configDir string) string {
	return filepath.Join(configDir, "known", digest(r.file))
}

func (r Review) acceptance() string { return r.Fingerprint + " " + r.file + "\n" }

// A topic orders the lines of a review.
type topic int

const (
	running topic = iota
	starting
	placing
	allowing
	limiting
)

// A finding is a line, with what counts but is not shown, such as a file's text.
type finding struct {
	topic        topic
	text, unseen string
}

func (f finding) compare(g finding) int {
	return cmp.Or(cmp.Compare(f.topic, g.topic), cmp.Compare(f.text, g.text), cmp.Compare(f.unseen, g.unseen))
}

type reviewer struct {
	dir      string
	found    map[finding]bool
	approves bool
}

func (r *reviewer) note(about topic, unseen, format string, args ...any) {
	r.found[finding{about, fmt.Sprintf(format, args...), unseen}] = true
}

func (r *reviewer) suite(s *Suite) {
	r.commands("Runs before the first case", s.Setup...)
	r.commands("Runs after the last case", s.Teardown...)
	if s.Notify != "" {
		r.commands("Runs to notify you", s.Notify)
	}
	r.rules(s.Rules)
	// Cases that are added later can have any declared agent, and get the defaults.
	for _, key := range s.planner.declared {
		if declared := s.planner.agents[key]; declared != nil {
			r.agent(declared.Agent)
		}
	}
	r.oneCase(s.planner.template())
	for i, c := range s.Cases {
		if r.agent(c.Agent); i == 0 || c.Group != s.Cases[i-1].Group {
			r.oneCase(c)
		}
	}
}

func (r *reviewer) oneCase(c Case) {
	where := ""
	if c.Host.Kind != host.Local {
		where = " on the " + string(c.Host.Kind) + " host"
		r.host(c)
	}
	r.commands("Runs before an agent"+where, c.Setup...)
	r.commands("Runs after an agent"+where, c.Teardown...)
	for _, check := range c.Checks {
		if check.Command != "" {
			r.commands("Runs as a check"+where, check.Command)
		}
		if judge := check.Judge; judge != nil {
			r.agent(Agent(judge.Agent))
			for _, file := range judge.Files {
				r.note(placing, "", "Shows %s to the judge %s", printable(file), printable(judge.Agent.Name))
			}
		}
	}
	if c.Cwd != r.dir {
		r.note(placing, "", "Works in the folder %s", printable(c.Cwd))
	}
	for _, file := range c.Files {
		if file.From != "" {
			r.note(placing, "", "Copies %s into a workspace as %s", printable(file.From), printable(file.To))
		} else {
			r.note(placing, file.Content, "Writes the file %s into a workspace", printable(file.To))
		}
	}
	r.rules(c.Rules)
	r.answerer(c.Answerer)
}

func (r *reviewer) commands(when string, commands ...string) {
	for _, command := range commands {
		r.note(running, "", "%s: %s", when, printable(strings.TrimSpace(command)))
	}
}

var secretVariable = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD)$`)

func (r *reviewer) agent(a Agent) {
	if a.Driver == nil {
		return
	}
	about, key := a.Driver.Describe(), printable(a.Name)
	r.note(starting, about.Name, "Agent %s runs: %s", key, commandLine(append([]string{cmp.Or(a.Config.Command, about.Program)}, a.Config.Args...)))
	for option, value := range a.Config.Options {
		r.note(starting, "", "Agent %s sets %s: %s", key, option, printable(value))
	}
	// A value such as that of NODE_OPTIONS or BASH_ENV is as good as a command.
	for variable, value := range a.Config.Env {
		if secretVariable.MatchString(variable) {
			r.note(starting, value, "Agent %s sets the variable %s", key, printable(variable))
		} else {
			r.note(starting, "", "Agent %s sets the variable %s=%s", key, printable(variable), printable(value))
		}
	}
}

func (r *reviewer) host(c Case) {
	switch h := c.Host; h.Kind {
	case host.SSH:
		r.note(placing, h.Dir, "Sends the workspace through: %s", commandLine(slices.Concat([]string{"ssh"}, h.Args, []string{h.Target})))
	case host.Wrapper:
		r.note(placing, h.Dir, "Sends the workspace through: %s", commandLine(h.Command))
	default:
		r.note(placing, h.Dir+"\n"+h.APIKey, "%s", strings.TrimSpace("Sends the workspace to an E2B sandbox "+
			commandLine(slices.DeleteFunc([]string{h.Domain, h.Template, h.Sandbox}, func(s string) bool { return s == "" }))))
	}
	if script := c.Host.SetupScript; script != "" {
		r.note(running, startOf(script), "Runs in the sandbox: the script %s", printable(script))
	}
	for _, variable := range c.PassEnv {
		r.note(placing, "", "Sends your variable %s to the host", printable(variable))
	}
}

// startOf returns a digest of as much of a script as a host would take.
func startOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 16<<20))
	return digest(string(content))
}

func (r *reviewer) rules(all []rules.Rule) {
	for _, rule := range all {
		rule.Reason = ""
		if rule.Effect == rules.Allow {
			r.approves = true
			r.note(allowing, "", "Approves without asking: %s", printable(rule.String()))
		} else {
			r.note(limiting, "", "Makes an exception: %s", printable(rule.String()))
		}
	}
}

func (r *reviewer) answerer(a answerer.Config) {
	switch a.Kind {
	case answerer.Approve:
		r.note(allowing, "", "Approves every request without asking")
	case answerer.ReadOnly:
		r.note(allowing, "", "Approves reading the workspace without asking")
	case answerer.WorkspaceWrite:
		r.note(allowing, "", "Approves reading and editing the workspace without asking")
	case answerer.Persona:
		r.agent(Agent{a.AgentName, a.Driver, a.Agent})
		r.note(allowing, a.Persona, "Lets the agent %s approve requests in your place", printable(a.AgentName))
	case answerer.Scripted:
		if a.Script == nil {
			return
		}
		r.note(allowing, a.Script.Sum, "Answers in your place from the script %s", printable(a.Script.Path))
		for _, approved := range a.Script.Approvals() {
			r.note(allowing, "", "Approves by that script: %s", printable(approved))
		}
	default:
		return
	}
	r.approves = true
}

func commandLine(words []string) string {
	line := make([]string, len(words))
	for i, word := range words {
		if line[i] = printable(word); word == "" || strings.ContainsAny(word, ` "'`) {
			line[i] = strconv.Quote(word)
		}
	}
	return strings.Join(line, " ")
}

// printable quotes text that could hide a part of itself, or pass for another line.
func printable(text string) string {
	if strings.HasPrefix(text, `"`) || strings.Contains(text, "    ") || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
