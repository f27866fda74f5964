package theme

// Glyphs are the symbols that the screen is drawn with, each one cell wide.
type Glyphs struct {
	Queued, Running, Waiting, Done, Failed, Stopped, Interrupted string
	// WaitingBelow marks the ancestors of an agent that waits, and Elsewhere a
	// session that fanloft did not start.
	YourTurn, WaitingBelow, Elsewhere string

	// Open and Closed mark a row that has children.
	Open, Closed string
	// Branch and LastBranch lead to a child, and Trunk passes one by.
	Branch, LastBranch, Trunk string

	TopLeft, TopRight, BottomLeft, BottomRight string
	Horizontal, Vertical, Cross                string

	// Separator parts the names in a path of agents, and Dot other things.
	Ellipsis, Separator, Dot, Unknown string
	// Message marks what the operator said.
	Warning, Thinking, Message string

	RadioOn, RadioOff, CheckOn, CheckOff string
	Up, Down, Left, Right                string
	Play, Pause                          string

	// Bullet starts a list item, Quote edges a quotation, Continued starts the
	// rest of a line that did not fit, and Gap stands for lines between hunks.
	Bullet, Quote, Continued, Gap string
	// Return stands for a line break in text that is shown on one line.
	Return string

	// The fills of a timeline differ by shape as well as by colour.
	FillModel, FillTool, FillWaiting string
	// Spark runs from lowest to highest.
	Spark                 [8]string
	GaugeFull, GaugeEmpty string
}

var unicodeGlyphs = Glyphs{
	Queued: "○", Running: "●", Waiting: "◆", Done: "✓", Failed: "✗", Stopped: "■", Interrupted: "⊘",
	YourTurn: "↩", WaitingBelow: "◇", Elsewhere: "◫",
	Open: "▾", Closed: "▸", Branch: "├", LastBranch: "└", Trunk: "│",
	TopLeft: "╭", TopRight: "╮", BottomLeft: "╰", BottomRight: "╯", Horizontal: "─", Vertical: "│", Cross: "┼",
	Ellipsis: "…", Separator: "›", Dot: "·", Unknown: "–",
	Warning: "▲", Thinking: "∴", Message: "»",
	RadioOn: "◉", RadioOff: "○", CheckOn: "▣", CheckOff: "□",
	Up: "↑", Down: "↓", Left: "←", Right: "→", Play: "►", Pause: "‖",
	Bullet: "•", Quote: "▎", Continued: "↳", Gap: "⋮", Return: "↵",
	FillModel: "■", FillTool: "━", FillWaiting: "╌",
	Spark:     [8]string{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
	GaugeFull: "━", GaugeEmpty: "─",
}

var asciiGlyphs = Glyphs{
	Queued: "o", Running: "*", Waiting: "?", Done: "+", Failed: "x", Stopped: "#", Interrupted: "/",
	YourTurn: "<", WaitingBelow: ":", Elsewhere: "@",
	Open: "v", Closed: ">", Branch: "|", LastBranch: "`", Trunk: "|",
	TopLeft: "+", TopRight: "+", BottomLeft: "+", BottomRight: "+", Horizontal: "-", Vertical: "|", Cross: "+",
	Ellipsis: "~", Separator: ">", Dot: "-", Unknown: "-",
	Warning: "!", Thinking: ":", Message: ">",
	RadioOn: "*", RadioOff: "o", CheckOn: "x", CheckOff: "_",
	Up: "^", Down: "v", Left: "<", Right: ">", Play: ">", Pause: "=",
	Bullet: "*", Quote: "|", Continued: "\\", Gap: ":", Return: ";",
	FillModel: "#", FillTool: "=", FillWaiting: ".",
	Spark:     [8]string{"_", ".", ":", "-", "=", "+", "*", "#"},
	GaugeFull: "#", GaugeEmpty: ".",
}
