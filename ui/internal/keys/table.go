package keys

import "strings"

// The groups. An action is guarded as its group's kind says.
var (
	answering = &Group{Title: "Answer", Kind: Deliberate, Answers: true}
	reading   = &Group{Title: "Read the card", Kind: Movement}
	moving    = &Group{Title: "Move", Kind: Movement}
	finding   = &Group{Title: "Find"}
	looking   = &Group{Title: "Look"}
	steering  = &Group{Title: "Steer", Kind: Deliberate}
	browsing  = &Group{Title: "Read a review"}
	reviewing = &Group{Title: "Act on a review", Kind: Deliberate}
	replaying = &Group{Title: "Replay"}
	program   = &Group{Title: "Program", Kind: Deliberate}

	groups = []*Group{answering, reading, moving, finding, looking, steering, browsing, reviewing, replaying, program}
)

// The actions, each with its name in the settings, its keys, its hint in the
// footer and its line in the help. They are listed there in this order.
var (
	Approve      = answering.add("approve", "y", "approve", "approve this one request")
	AcceptEdits  = answering.add("accept-edits", "E", "and accept edits", "approve an edit or a plan, and let the agent edit its workspace unasked")
	Deny         = answering.add("deny", "n", "deny", "deny the request, or decline the question")
	Reason       = answering.add("reason", "r", "deny with reason", "deny with a reason; up recalls earlier ones")
	Edit         = answering.add("edit", "e", "edit", "edit the command before approving it")
	Always       = answering.add("always", "a", "always", "make a rule that covers this request")
	ApproveAlike = answering.add("approve-alike", "Y", "approve all", "approve it with the identical requests of its case")
	DenyAlike    = answering.add("deny-alike", "N", "deny all", "deny it with the identical requests of its case")
	HandBack     = answering.add("hand-back", "b", "hand back", "leave the prompt to the terminal of a session started elsewhere")

	NextPrompt     = reading.add("next-prompt", "]", "next", "next prompt")
	PreviousPrompt = reading.add("previous-prompt", "[", "previous", "previous prompt")
	FullCard       = reading.add("full-card", "f", "full", "give the card the whole screen, or take it back")
	GoToPrompt     = reading.add("go-to-prompt", "V", "see where", "go to the place in the stream where the card's agent asks")
	CardDown       = reading.add("card-down", "J shift+down", "scroll", "scroll the card down")
	CardUp         = reading.add("card-up", "K shift+up", "scroll up", "scroll the card up")

	Up          = moving.add("up", "up k", "up", "up")
	Down        = moving.add("down", "down j", "down", "down")
	Left        = moving.add("left", "left h", "left", "collapse; earlier; previous column or hunk")
	Right       = moving.add("right", "right l", "right", "expand; later; next column or hunk")
	PageUp      = moving.add("page-up", "pgup ctrl+u", "page up", "a page up")
	PageDown    = moving.add("page-down", "pgdown ctrl+d", "page down", "a page down")
	Top         = moving.add("top", "g home", "top", "to the top")
	Bottom      = moving.add("bottom", "G end", "follow", "to the end, and follow the stream again")
	Pane        = moving.add("pane", "tab shift+tab", "pane", "the other pane; the next table")
	Open        = moving.add("open", "o enter", "open", "open the selected row; comment on a change")
	Back        = moving.add("back", "esc", "back", "close the view; clear the search and the filters")
	CollapseAll = moving.add("fold-all", "z", "collapse", "collapse or expand every case, or what two attempts share")

	Search          = finding.add("search", "/", "search", "search all text of the run")
	NextHit         = finding.add("next-hit", ". ctrl+n", "next hit", "next hit, or divergence of two attempts")
	PreviousHit     = finding.add("previous-hit", ", ctrl+p", "previous hit", "previous hit or divergence")
	FilterTree      = finding.add("filter-tree", "F", "filter", "filter the tree by name or state")
	FilterStream    = finding.add("filter-stream", "v", "filter", "show only errors, tools or messages; review only the last turn")
	NextFailure     = finding.add("next-failure", "!", "next failure", "next failure")
	PreviousFailure = finding.add("previous-failure", "@", "previous failure", "previous failure")

	Inbox           = looking.add("inbox", "i", "inbox", "everything that waits")
	Timeline        = looking.add("timeline", "t", "timeline", "a lane for each agent on one clock")
	Tiles           = looking.add("tiles", "|", "tiles", "the live tails of the selected agent's subagents, side by side")
	Usage           = looking.add("usage", "u", "usage", "tokens and cost by case, agent and model")
	Comparison      = looking.add("comparison", "C", "compare", "compare the agents")
	ComparePrevious = looking.add("compare-previous", "~", "vs previous", "set the selected attempt beside the one before it")
	MarkAttempt     = looking.add("mark-attempt", "*", "mark", "mark an attempt; on another one, set the two side by side")
	Rules           = looking.add("rules", "A", "rules", "the rules in force, with their hits")
	Log             = looking.add("log", "L", "log", "the case's stderr and stray output")
	Changes         = looking.add("changes", "d", "changes", "review what the case changed, as a diff")
	Raw             = looking.add("raw", "w", "raw", "the wire messages behind an open row")
	Maximize        = looking.add("maximize", "Z", "maximize", "give this pane the whole screen, or take it back")
	ZoomIn          = looking.add("zoom-in", "+ =", "zoom in", "zoom the timeline in")
	ZoomOut         = looking.add("zoom-out", "-", "zoom out", "zoom the timeline out")
	Reverse         = looking.add("reverse", "O", "reverse", "reverse the order of the usage table")

	Message     = steering.add("message", "m", "message", "send a message; continue a finished case")
	Mode        = steering.add("mode", "p", "permissions", "change the permission mode of the selected agent")
	NewCase     = steering.add("new-case", "s", "new case", "start a new case; in watch, a conversation")
	Interrupt   = steering.add("interrupt", "I", "interrupt", "interrupt the turn, and keep the case")
	Stop        = steering.add("stop", "x", "stop", "stop the selected case or subagent")
	StopAll     = steering.add("stop-all", "X", "stop all", "stop every case of the selected run")
	Rerun       = steering.add("rerun", "R", "rerun", "run the selected case again")
	RerunFailed = steering.add("rerun-failed", "ctrl+r", "rerun failed", "run again what did not pass")
	Rename      = steering.add("rename", "# f2", "rename", "give the run or the conversation a title")
	PutAway     = steering.add("put-away", "H", "put away", "put the conversation away, or take it out again")
	GoToSession = steering.add("go-to-session", "B", "its terminal", "go to the tmux pane of a session started elsewhere, or say where it runs")
	Apply       = steering.add("apply", "W", "apply", "write the changes on show to your checkout")
	Remove      = steering.add("remove", "D", "remove", "revoke the selected rule; remove the workspace on show")

	NextFile     = browsing.add("next-file", "; shift+right", "next file", "next file")
	PreviousFile = browsing.add("previous-file", ": shift+left", "previous file", "previous file")

	SendComments = reviewing.add("send-comments", "S", "send", "send your comments as one message")
	EditFile     = reviewing.add("edit-file", "ctrl+g", "edit", "open the file in $EDITOR at this line")
	Revert       = reviewing.add("revert", "U", "revert", "revert the hunk, or the file")
	Commit       = reviewing.add("commit", "ctrl+s", "commit", "commit the work on its worktree's branch")
	Merge        = reviewing.add("merge", "&", "merge", "merge the worktree's commits into your branch")

	Play        = replaying.add("play", "space", "play", "play or pause")
	Faster      = replaying.add("faster", ">", "faster", "play faster")
	Slower      = replaying.add("slower", "<", "slower", "play slower")
	StepForward = replaying.add("step-forward", ")", "step", "one event on")
	StepBack    = replaying.add("step-back", "(", "step back", "one event back")
	SeekForward = replaying.add("seek-forward", "}", "seek", "a twentieth of the run on")
	SeekBack    = replaying.add("seek-back", "{", "seek back", "a twentieth of the run back")

	Copy       = program.add("copy", "c", "copy", "copy the open or selected row")
	CopyResume = program.add("copy-resume", "$", "resume command", "copy the agent's own command to resume the case")
	Pager      = program.add("pager", "P", "pager", "open the row in $PAGER")
	Mouse      = program.add("mouse", "M", "mouse", "mouse on or off; off leaves text selection to the terminal")
	Theme      = program.add("theme", "T", "theme", "next theme")
	Help       = program.add("help", "?", "help", "search these keys, and run one")
	Suspend    = program.add("suspend", "ctrl+z", "suspend", "suspend to the shell")
	Quit       = program.add("quit", "q ctrl+c", "quit", "quit")
)

// FirstHit has no key. A search that has finished performs it.
const FirstHit Action = "first-hit"

// Fixed lists the keys that belong to questions and text fields, and cannot be moved.
func Fixed() []Group {
	return []Group{
		{Title: "Answer a question", Bindings: []Binding{
			bind("", "1-9", "", "pick a choice, or drop it again"),
			bind("", "0", "", "the next choices, if not all fit"),
			bind("", "enter", "", "send what is picked, or open the text field"),
			bind("", "esc", "", "drop what is picked; the question still waits"),
		}},
		{Title: "In a text field", Bindings: []Binding{
			bind("", "enter", "", "send"),
			bind("", "esc", "", "close it; a message or a reason is kept as a draft"),
			bind("", "ctrl+j", "", "a new line; also shift+enter, where the terminal tells it from enter"),
			bind("", "ctrl+c", "", "clear it; quit if it is empty"),
			bind("", "ctrl+g", "", "edit in $EDITOR"),
			bind("", "tab", "", "complete a / command or an @ path; the next choice"),
			bind("", "up down", "", "earlier messages, reasons and searches; the next completion"),
			bind("", "pgup pgdown", "", "scroll the stream behind a message"),
		}},
	}
}

// original lists the actions of the first release, and never grows. Any other
// action gives up a default key that the user has bound to something else, so
// that settings which once loaded always do.
var original = strings.Fields(`
	approve deny reason edit always approve-alike deny-alike next-prompt previous-prompt full-card card-down
	card-up up down left right page-up page-down top bottom pane open back fold-all search next-hit previous-hit
	filter-tree filter-stream next-failure previous-failure inbox timeline usage comparison rules log changes raw
	zoom-in zoom-out reverse message new-case interrupt stop stop-all rerun rerun-failed apply remove play faster
	slower step-forward step-back seek-forward seek-back copy copy-resume pager mouse theme help suspend quit`)
