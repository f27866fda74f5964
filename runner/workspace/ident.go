package workspace

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// identKeyword finds what git's ident attribute fills with a file's hash at checkout.
var identKeyword = regexp.MustCompile(`\$Id(:[^$\n]*)?\$`)

// identIn returns the keyword as a file spells it, or nil if git does not fill it there.
func identIn(ctx context.Context, dir, path string) []byte {
	text, _ := readText(filepath.Join(dir, path))
	keyword := identKeyword.Find(text)
	if keyword == nil {
		return nil
	}
	attribute, _ := git{dir: dir}.run(ctx, "check-attr", "ident", "--", path) // none, outside git
	if !strings.HasSuffix(attribute, ": set") {
		return nil
	}
	return keyword
}

// setIdent puts the user's keyword into an exported file. Each version of a file
// has a hash of its own there, which would pass for an edit.
func setIdent(dir, path string, keyword []byte) error {
	if keyword == nil || fileAt(dir, path) == nil {
		return nil
	}
	text, ok := readText(filepath.Join(dir, path))
	if !ok {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, path), identKeyword.ReplaceAllLiteral(text, keyword), 0o600)
}
