package theme

var designs = []struct {
	name    string
	palette palette
	glyphs  Glyphs
}{
	{Default, terminal, unicodeGlyphs},
	{"dark", dark, unicodeGlyphs},
	{"light", light, unicodeGlyphs},
	{"high-contrast", highContrast, unicodeGlyphs},
	{"ascii", terminal, asciiGlyphs},
}

// A palette is the few choices from which every role follows.
type palette struct {
	dim, border, selected, match look
	user                         look
	addedSpan, removedSpan       look
	addedLine, removedLine       look

	accent, active, attention, good, bad, special look
}

// Yellow, white and black each vanish on some background, so none is used for
// text here.
var terminal = palette{
	dim: look{attributes: faint}, border: look{attributes: faint},
	selected: look{attributes: reverse}, match: look{fg: "0", bg: "11"},
	addedSpan: look{fg: "2", attributes: reverse}, removedSpan: look{fg: "1", attributes: reverse},
	accent: look{fg: "12"}, active: look{fg: "6"}, attention: look{fg: "5"},
	good: look{fg: "2"}, bad: look{fg: "1"}, special: look{fg: "5"},
}

// Each tint names a numbered colour, since rounding to 256 turns dark ones black.
var dark = palette{
	dim: look{fg: "#8a91a0"}, border: look{fg: "#4b5160"},
	selected: look{bg: "237"}, match: look{fg: "#16161a", bg: "#f0c674"},
	user:      look{bg: "#252a38", bg256: "236"},
	addedSpan: look{fg: "#e6ffea", bg: "28"}, removedSpan: look{fg: "#ffe6e8", bg: "88"},
	addedLine: look{bg: "#16301f", bg256: "22"}, removedLine: look{bg: "#3a1a1f", bg256: "52"},
	accent: look{fg: "#82aaff"}, active: look{fg: "#6cd0e0"}, attention: look{fg: "#f0b95e"},
	good: look{fg: "#8bd49c"}, bad: look{fg: "#f7808a"}, special: look{fg: "#c9a2f5"},
}

var light = palette{
	dim: look{fg: "#666d7a"}, border: look{fg: "#b0b6c0"},
	selected: look{bg: "189"}, match: look{fg: "#1c1c20", bg: "#ffdf70"},
	user:      look{bg: "#e8edf7", bg256: "255"},
	addedSpan: look{fg: "22", bg: "157"}, removedSpan: look{fg: "88", bg: "217"},
	addedLine: look{bg: "#e2f8e6", bg256: "194"}, removedLine: look{bg: "#fde8e9", bg256: "224"},
	accent: look{fg: "#1f5bc4"}, active: look{fg: "#08718a"}, attention: look{fg: "#a35a00"},
	good: look{fg: "#1a7533"}, bad: look{fg: "#c42432"}, special: look{fg: "#7a3fc0"},
}

// Nothing is faint, and what has a colour is bold.
var highContrast = palette{
	selected: look{attributes: reverse | bold}, match: look{fg: "0", bg: "11", attributes: underline},
	addedSpan: look{fg: "2", attributes: reverse | bold}, removedSpan: look{fg: "9", attributes: reverse | bold},
	accent: look{fg: "12", attributes: bold}, active: look{fg: "6", attributes: bold},
	attention: look{fg: "13", attributes: bold}, special: look{fg: "13", attributes: bold},
	good: look{fg: "2", attributes: bold}, bad: look{fg: "9", attributes: bold},
}

// monochrome is every theme under NO_COLOR.
func monochrome() map[string]look {
	return palette{
		dim: look{attributes: faint}, border: look{attributes: faint},
		selected: look{attributes: reverse}, match: look{attributes: reverse | bold | underline},
		addedSpan: look{attributes: reverse}, removedSpan: look{attributes: reverse},
	}.looks()
}

func (p palette) looks() map[string]look {
	return map[string]look{
		"text": {}, "dim": p.dim, "strong": {attributes: bold}, "accent": p.accent,
		"border": p.border, "focus": p.accent, "selected": p.selected, "match": p.match,
		"hidden": p.attention.with(reverse), "user": p.user.with(bold),

		"running": p.active, "waiting": p.attention.with(bold), "done": p.good,
		"failed": p.bad.with(bold), "stopped": p.dim, "warning": p.attention.with(bold),

		"added": p.good, "removed": p.bad, "added-span": p.addedSpan, "removed-span": p.removedSpan,
		"added-line": p.addedLine, "removed-line": p.removedLine,

		"heading": p.accent.with(bold), "emphasis": {attributes: italic}, "struck": {attributes: strike},
		"link": p.accent.with(underline), "code": p.active,

		"program": p.accent.with(bold), "flag": p.active, "keyword": p.special, "string": p.good,
		"number": p.active, "variable": p.special, "operator": p.attention.with(bold), "comment": p.dim,
		"function": p.accent, "type": p.active,
	}
}
