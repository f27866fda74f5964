package suite

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/fanloft/fanloft/runner/internal/yamlfile"
	"github.com/fanloft/fanloft/runner/prices"
)

var format = yamlfile.Format{Name: "a case file", MaxMiB: 16}

// anchorPrefix starts the top-level keys that only hold anchors.
const anchorPrefix = "x-"

// The types in this file are the grammar of a case file. Both the decoder and
// the JSON Schema work from them, by the tags that package yamlfile describes.

type caseFile struct {
	Concurrency opt[int64]        `key:"concurrency" min:"1" help:"How many cases run at once. Default 8."`
	Agents      table[agentEntry] `key:"agents" help:"Agents by name. A driver's own name needs no entry."`
	Defaults    settings          `key:"defaults" help:"Settings for every case that does not give its own."`
	Cases       opt[[]opt[entry]] `key:"cases" help:"What to run."`

	Rules    []opt[ruleEntry]   `key:"rules" help:"Rules for every case. Deny beats ask beats allow."`
	Answerer opt[answererEntry] `key:"answerer" help:"Who answers the prompts that no rule settles."`
	Host     opt[hostEntry]     `key:"host" help:"Where agents run. Default: this machine."`
	Budget   opt[budgetEntry]   `key:"budget" help:"The most that the whole run may spend."`
	PassRate passRateEntry      `key:"pass_rate" help:"The share of attempts that must pass for exit status 0, or one for each agent. Default: every case."`
	Prices   prices.Entries     `key:"prices" help:"Dollars per million tokens, by model name or pattern."`
	Notify   string             `key:"notify" help:"A shell command to run when the operator is wanted."`

	Files    opt[[]opt[fileEntry]]  `key:"files" help:"Files to put into every workspace."`
	Fixtures opt[table[*yaml.Node]] `key:"fixtures" help:"Values that every agent finds in LUX_FIXTURE_VALUES."`
	Setup    list[string]           `key:"setup" help:"Shell commands to run once, before any case."`
	Teardown list[string]           `key:"teardown" help:"Shell commands to run once, after the last case."`
}

// AdviseOnKey implements [yamlfile.KeyAdviser].
func (caseFile) AdviseOnKey(key string) (advice string, ignore bool) {
	if slices.Contains(caseKeys, key) {
		return "at the top of the file; it belongs in a case or under defaults", false
	}
	return "", strings.HasPrefix(key, anchorPrefix)
}

var caseKeys = yamlfile.Keys[settings]()

type entry struct {
	ID opt[string] `key:"id" help:"The name of the case. Default: case-N, by its position."`
	settings
}

type settings struct {
	Prompt opt[string]       `key:"prompt" prose:"" help:"The task."`
	Turns  opt[list[string]] `key:"turns" prose:"" help:"Follow-up messages, each sent when the agent is done with the last."`
	Agent  opt[list[name]]   `key:"agent" help:"The agent to run. A list makes one case for each."`
	Model  opt[string]       `key:"model" help:"The model, passed on as written."`
	Effort opt[string]       `key:"effort" help:"The reasoning effort. Valid values depend on the driver."`
	Tags   opt[list[name]]   `key:"tags" help:"Names by which --tag chooses cases."`
	Repeat opt[int64]        `key:"repeat" min:"1" help:"How many times each agent runs the case."`

	Cwd       opt[string]            `key:"cwd" help:"The folder that the workspace is made from. Default: this file's."`
	Workspace opt[string]            `key:"workspace" enum:"here,worktree,copy,empty" help:"Where the agent works. Default: here, or worktree (copy outside git) for several agents or repeats."`
	Host      opt[hostEntry]         `key:"host" help:"Where the agent runs."`
	Files     opt[[]opt[fileEntry]]  `key:"files" help:"Files to put into the workspace."`
	Fixtures  opt[table[*yaml.Node]] `key:"fixtures" help:"Values that the agent finds in LUX_FIXTURE_VALUES."`
	Setup     opt[list[string]]      `key:"setup" help:"Shell commands to run in the workspace before the agent."`
	Teardown  opt[list[string]]      `key:"teardown" help:"Shell commands to run in the workspace at the end, also after a failure or a stop."`
	Artifacts opt[list[name]]        `key:"artifacts" help:"Globs of workspace files to keep with the run."`
	Checks    opt[[]opt[checkEntry]] `key:"checks" help:"What must hold for the case to pass."`

	InheritEnv opt[bool]       `key:"inherit_env" help:"False passes only a base set of variables, the driver's own and pass_env."`
	PassEnv    opt[list[name]] `key:"pass_env" help:"Names of variables to pass on. A trailing * matches any suffix."`

	StartTimeout  opt[time.Duration] `key:"start_timeout" help:"How long the agent may take to get ready. Default 60s."`
	IdleTimeout   opt[time.Duration] `key:"idle_timeout" help:"How long the agent may be silent while no prompt waits. Default 10m."`
	CallTimeout   opt[time.Duration] `key:"call_timeout" help:"How long the agent may be silent while a tool call is open. Default: idle_timeout if that is set; else no limit with an operator, and 1h without."`
	Timeout       opt[time.Duration] `key:"timeout" help:"How long the case may take. Default: no limit."`
	PromptTimeout opt[time.Duration] `key:"prompt_timeout" help:"How long a prompt may wait before it is denied."`
	MaxInterrupts opt[int64]         `key:"max_interrupts" min:"0" help:"How many prompts the agent may raise; 0 is no cap. Default: no cap with an operator, else 200 that no rule settled."`
	Budget        opt[budgetEntry]   `key:"budget" help:"The most that the case may spend."`

	Rules    []opt[ruleEntry]   `key:"rules" help:"Rules in addition to those of the run."`
	Answerer opt[answererEntry] `key:"answerer" help:"Who answers the prompts that no rule settles."`
}

type agentEntry struct {
	Driver   opt[string]   `key:"driver" help:"The protocol that the agent speaks. Default: the entry's name."`
	Command  opt[string]   `key:"command" help:"The program: a path relative to this file, or a bare name on PATH."`
	Args     []string      `key:"args" help:"Arguments, in addition to the driver's own."`
	Env      table[string] `key:"env" help:"Variables for the agent."`
	Model    opt[string]   `key:"model" help:"The model, passed on as written."`
	Effort   opt[string]   `key:"effort" help:"The reasoning effort. Valid values depend on the driver."`
	PassRate opt[float64]  `key:"pass_rate" min:"0" max:"1" help:"The share of this agent's attempts that must pass for exit status 0."`
	Options  table[string] `key:"*"`
}

type ruleEntry struct {
	Allow opt[patterns] `key:"allow" help:"Approve the requests that match."`
	Ask   opt[patterns] `key:"ask" help:"Ask about the requests that match, even if another rule allows them."`
	Deny  opt[patterns] `key:"deny" help:"Deny the requests that match."`
}

type patterns struct {
	Tool    opt[string] `key:"tool" help:"A tool's name or a kind of action."`
	Command opt[string] `key:"command" help:"A shell command, in which * spans spaces and slashes."`
	Path    opt[string] `key:"path" help:"A path, in which ** spans folders."`
	Agent   opt[string] `key:"agent" help:"The agent that asks."`
	Case    opt[string] `key:"case" help:"The id of the case."`
	Reason  string      `key:"reason" prose:"" help:"What the agent is told with a denial."`
}

type answererEntry struct {
	Kind    opt[string]        `key:"kind" short:"" enum:"operator,approve,deny,scripted,read-only,workspace-write,persona" help:"The answerer."`
	File    opt[string]        `key:"file" help:"scripted: the YAML file of answers."`
	Agent   opt[string]        `key:"agent" help:"persona: the agent that answers, with its tools off."`
	Persona opt[string]        `key:"persona" prose:"" help:"persona: whom that agent plays."`
	Timeout opt[time.Duration] `key:"timeout" help:"persona: how long a verdict may take. Default 2m."`
}

type hostEntry struct {
	Kind           opt[string]   `key:"kind" short:"" enum:"local,ssh,wrapper,e2b" help:"How the host is reached."`
	Dir            opt[string]   `key:"dir" help:"The folder there under which workspaces are made."`
	Target         opt[string]   `key:"target" help:"ssh: the destination."`
	Args           opt[[]string] `key:"args" help:"ssh: more arguments for ssh."`
	Command        opt[[]string] `key:"command" help:"wrapper: a prefix that runs the words after it."`
	SharedLoopback opt[bool]     `key:"shared_loopback" help:"wrapper: true if 127.0.0.1 there is the same as here."`
	APIKey         opt[string]   `key:"api_key" help:"e2b: the key. Default: from the environment."`
	Domain         opt[string]   `key:"domain" help:"e2b: the domain. Default: from the environment."`
	Template       opt[string]   `key:"template" help:"e2b: the sandbox template. Default: from the environment."`
	Sandbox        opt[string]   `key:"sandbox" help:"e2b: the id of a sandbox to attach to, which is never killed."`
	SetupScript    opt[string]   `key:"setup_script" help:"e2b: a local script to upload and run first."`
}

type budgetEntry struct {
	Tokens opt[int64]   `key:"tokens" min:"1" help:"Tokens of all kinds."`
	USD    opt[float64] `key:"usd" min:"0" help:"Dollars."`
}

type fileEntry struct {
	From    opt[string] `key:"from" short:"" help:"A file or folder to copy, relative to this file."`
	To      opt[string] `key:"to" help:"The path in the workspace. Default: the last part of from."`
	Content opt[string] `key:"content" help:"The text of the file, in place of from."`
}

type checkEntry struct {
	Name string `key:"name" help:"What to call the check in reports."`

	Command     opt[string]                `key:"command" help:"A shell command to run in the workspace."`
	File        opt[string]                `key:"file" help:"A path in the workspace that must exist."`
	Message     opt[textEntry]             `key:"message" help:"What the final message must hold."`
	Messages    opt[textEntry]             `key:"messages" help:"What one of all the messages must hold, or none may."`
	Tool        opt[string]                `key:"tool" help:"A tool's name, a kind of action or *, which must have been called."`
	Metric      opt[string]                `key:"metric" help:"The name of a number that the agent reports."`
	Judge       opt[string]                `key:"judge" prose:"" help:"Criteria by which another agent scores the work."`
	Tokens      opt[bounds[int64]]         `key:"tokens" help:"Bounds on tokens of all kinds."`
	Cost        opt[bounds[float64]]       `key:"cost" help:"Bounds on dollars."`
	Time        opt[bounds[time.Duration]] `key:"time" help:"Bounds on the time that the agent took."`
	Subagents   opt[bounds[int64]]         `key:"subagents" help:"Bounds on the number of subagents."`
	Prompts     opt[bounds[int64]]         `key:"prompts" help:"Bounds on the number of approvals and questions."`
	FailedCalls opt[bounds[int64]]         `key:"failed_calls" help:"Bounds on the number of tool calls that failed."`

	Exit    opt[int64]         `key:"exit" min:"0" help:"command: the exit code to expect. Default 0."`
	Timeout opt[time.Duration] `key:"timeout" help:"command, judge: how long it may take. Default 10m, and 5m for a judge."`
	Absent  opt[bool]          `key:"absent" help:"file: true if it must not exist."`
	textEntry
	Called    opt[bool]         `key:"called" help:"tool: false if it must not have been called."`
	Args      opt[textEntry]    `key:"args" help:"tool: what the arguments of a call must hold for it to count."`
	Result    opt[textEntry]    `key:"result" help:"tool: what the result of a call must hold for it to count."`
	Failed    opt[bool]         `key:"failed" help:"tool: true counts only calls that failed, and false those that succeeded."`
	By        opt[string]       `key:"by" enum:"any,main,subagents" help:"tool, messages, failed_calls: whose count. Default: any."`
	Min       opt[float64]      `key:"min" help:"tool, metric: the least that passes."`
	Max       opt[float64]      `key:"max" help:"tool, metric: the most that passes."`
	Agent     name              `key:"agent" help:"judge: the agent that scores, with its tools off."`
	Threshold opt[float64]      `key:"threshold" min:"0" max:"1" help:"judge: the lowest score that passes. Default 0.8."`
	Files     opt[list[string]] `key:"files" help:"judge: paths in the workspace that it is shown."`
}

type textEntry struct {
	Contains    opt[string] `key:"contains" help:"Text that it must hold."`
	Matches     opt[string] `key:"matches" help:"A regular expression that it must match."`
	NotContains opt[string] `key:"not_contains" help:"Text that it must not hold."`
}

type passRateEntry struct {
	Overall opt[float64]   `key:"overall" short:"" min:"0" max:"1" help:"For all agents that have no rate of their own, together."`
	Agents  table[float64] `key:"*" min:"0" max:"1"`
}

type bounds[T any] struct {
	Min opt[T] `key:"min" min:"0" help:"The least that passes."`
	Max opt[T] `key:"max" min:"0" help:"The most that passes."`
}

// Short names for the decoder's types, which the grammar is full of.
type (
	opt[T any]   = yamlfile.Opt[T]
	list[T any]  = yamlfile.List[T]
	table[T any] = yamlfile.Table[T]
	row[T any]   = yamlfile.Row[T]
	mark         = yamlfile.Mark
	// A name is text whose line is worth knowing, also within a list.
	name = opt[string]
)

var quote = yamlfile.Quote

func given[T any](value T) opt[T] { return yamlfile.Given(value) }

func nonEmpty(text string) name { return name{Value: text, Mark: mark{Set: text != ""}} }
