package rules

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is a word of a command after quote removal.
type word struct {
	text string
	// computed is set when the shell decides the value as it runs. The text
	// is then a best guess, which only guards may use.
	computed bool
	// glob is set when the shell replaces the word with names of files.
	glob bool
	// status is set when it holds $? or the like.
	status bool
}

// unknown stands in the text of a word for what an expansion yields.
const unknown = "$_"

func readWord(node *syntax.Word) word {
	var w word
	var pieces []string
	inBraces := false
	for _, part := range node.Parts {
		lit, unquoted := part.(*syntax.Lit)
		if !unquoted {
			pieces = w.appendPart(pieces, part)
			continue
		}
		w.glob = w.glob || strings.ContainsAny(lit.Value, "*?[")
		inBraces = inBraces || strings.Contains(lit.Value, "{")
		if inBraces && (strings.Contains(lit.Value, ",") || strings.Contains(lit.Value, "..")) {
			w.computed = true
		}
		pieces = append(pieces, unescape(lit.Value, ""))
	}
	w.text = strings.Join(pieces, "")
	w.glob = w.glob && w.text != "["
	return w
}

// appendPart adds the text of anything but an unquoted literal.
func (w *word) appendPart(pieces []string, part syntax.WordPart) []string {
	switch part := part.(type) {
	case *syntax.Lit:
		return append(pieces, unescape(part.Value, "$`\"\\"))
	case *syntax.SglQuoted:
		if part.Dollar {
			w.computed = true
			if decoded, err := strconv.Unquote(`"` + part.Value + `"`); err == nil {
				return append(pieces, decoded)
			}
		}
		return append(pieces, part.Value)
	case *syntax.DblQuoted:
		w.computed = w.computed || part.Dollar
		for _, inner := range part.Parts {
			if substitution, ok := inner.(*syntax.CmdSubst); ok {
				if text, constant := quotedText(substitution); constant {
					pieces = append(pieces, text)
					continue
				}
			}
			pieces = w.appendPart(pieces, inner)
		}
		return pieces
	case *syntax.ParamExp:
		if isExitStatus(part) {
			w.status = true
			return append(pieces, "$?")
		}
		if part.Param != nil && part.Param.Value == "HOME" {
			w.computed = true
			return append(pieces, "~")
		}
	}
	w.computed = true
	return append(pieces, unknown)
}

// unescape removes the backslashes before the given characters, or before any
// if none are given.
func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

func joinWords(words []word) string {
	size := len(words)
	for _, w := range words {
		size += len(w.text)
	}
	var text strings.Builder
	text.Grow(size)
	for i, w := range words {
		if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
	}
	return text.String()
}
