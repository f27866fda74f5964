package rules

import (
	"errors"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fanloft/fanloft/runner/homedir"
)

// The limits of Linux on resolving one path.
const (
	maxLinks     = 40
	maxPathBytes = 4096
)

// A folder is a place that relative paths start from. real has no links in it,
// and is empty if it cannot be known.
type folder struct{ written, real string }

// A file is every place that one path may mean.
type file struct {
	// written is the path made absolute without a look at the disk.
	written string
	// real holds where it leads, or nothing if that cannot be known. There may
	// be several: programs differ on "link/..", and deleting a link touches
	// the link where writing to it touches its target.
	real []string
}

func (f file) places() []string {
	if slices.Contains(f.real, f.written) {
		return f.real
	}
	return append([]string{f.written}, f.real...)
}

func workspaceOf(r Request) folder {
	root := folder{written: path.Clean(r.Workspace)}
	if !r.Remote && path.IsAbs(r.Workspace) {
		root.real, _ = follow("/", r.Workspace)
	}
	return root
}

func (d folder) enter(name string) folder {
	f := d.locate(name)
	if len(f.real) == 0 {
		return folder{written: f.written}
	}
	return folder{written: f.written, real: f.real[0]}
}

func (d folder) locate(name string) file {
	if d.real != "" {
		name = homedir.Expand(name)
	}
	f := file{written: path.Join(d.written, name)}
	foreignHome := strings.HasPrefix(name, "~")
	if path.IsAbs(name) || foreignHome {
		f.written = path.Clean(name)
	}
	if d.real == "" || foreignHome || len(name) > maxPathBytes || !utf8.ValidString(name) || strings.Contains(name, "\x00") {
		return f
	}
	readings := []string{name}
	if strings.Contains("/"+name+"/", "/../") {
		readings = append(readings, f.written)
	}
	for _, reading := range readings {
		target, link := follow(d.real, reading)
		if target == "" {
			return file{written: f.written}
		}
		for _, place := range []string{target, link} {
			if place != "" && !slices.Contains(f.real, place) {
				f.real = append(f.real, place)
			}
		}
	}
	return f
}

// follow walks name from the real folder at as the kernel would, but carries on
// through what does not exist yet. target is empty if the walk fails. If name
// is itself a link, link is where that lies.
func follow(at, name string) (target, link string) {
	if rest, inside := below(at, name); inside {
		name = rest // The way to at has been walked already.
	} else if path.IsAbs(name) {
		at = "/"
	}
	var buffer [maxPathBytes]byte
	for links := 0; name != ""; {
		var step string
		step, name, _ = strings.Cut(name, "/")
		if step == ".." {
			at = path.Dir(at)
		}
		if step == "" || step == "." || step == ".." {
			continue
		}
		next := strings.TrimSuffix(at, "/") + "/" + step
		size, err := syscall.Readlink(next, buffer[:])
		switch {
		case errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ENOTDIR):
			at = next
			continue
		case err != nil, links == maxLinks, strings.HasPrefix(next, "/proc/"):
			// Links under /proc lead elsewhere for the agent than for us.
			return "", ""
		case link == "" && name == "":
			link = next
		}
		to := string(buffer[:size])
		if path.IsAbs(to) {
			at = "/"
		}
		name = to + "/" + name
		links++
	}
	return at, link
}

// below returns place as seen from root, if it is there.
func below(root, place string) (relative string, ok bool) {
	if root == "" {
		return "", false
	}
	if place == root {
		return ".", true
	}
	rest, found := strings.CutPrefix(place, strings.TrimSuffix(root, "/"))
	relative, ok = strings.CutPrefix(rest, "/")
	return relative, found && ok
}

// relative is [below] for either name of the folder.
func (d folder) relative(place string) (string, bool) {
	if relative, ok := below(d.real, place); ok {
		return relative, true
	}
	return below(d.written, place)
}

// holds reports whether f is inside the folder, as far as can be known.
func (d folder) holds(f file) bool {
	if len(f.real) == 0 {
		_, inside := below(d.written, f.written)
		return inside && d.real == ""
	}
	return !slices.ContainsFunc(f.real, func(place string) bool {
		_, inside := below(d.real, place)
		return !inside
	})
}

// allowsPlace is the narrow reading of a path pattern: a relative one starts at
// the workspace, and no link in the pattern is followed.
func (d folder) allowsPlace(pattern, place string) bool {
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if strings.HasPrefix(pattern, "~/") {
		pattern = literal(homedir.Expand("~")) + pattern[1:]
	}
	if !path.IsAbs(pattern) {
		pattern = literal(d.real) + "/" + pattern
	}
	return doublestar.MatchUnvalidated(path.Clean(pattern), place)
}

// A guardedPath is the wide reading of a path pattern. It ignores letter case, takes
// in all below what it matches, and knows a linked folder by both its names.
type guardedPath struct {
	workspace folder
	// anywhere matches at any depth, in the workspace or out of it.
	anywhere string
	absolute []string
}

func (d folder) guardedPath(pattern string) guardedPath {
	pattern = path.Clean(pattern)
	f := guardedPath{workspace: d}
	switch {
	case strings.HasPrefix(pattern, "**/"):
		f.anywhere = pattern
	case !strings.Contains(pattern, "/") && !slices.Contains([]string{"~", ".", ".."}, pattern):
		f.anywhere = "**/" + pattern
	case strings.HasPrefix(pattern, "~/") && d.real == "":
		// The home folder of another host is not known.
		f.anywhere = "**" + pattern[1:]
	}
	f.anywhere = strings.ToLower(f.anywhere)
	if strings.HasPrefix(pattern, "**/") {
		return f
	}
	base, rest := doublestar.SplitPattern(strings.TrimSuffix(pattern, "/**") + "/**")
	for _, place := range d.locate(unescape(base, "")).places() {
		f.absolute = append(f.absolute, strings.ToLower(path.Join(literal(place), rest)))
	}
	return f
}

func (f guardedPath) matches(place string) bool {
	lower := strings.ToLower(place)
	if slices.ContainsFunc(f.absolute, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, lower) }) {
		return true
	}
	if f.anywhere == "" {
		return false
	}
	// The folders above the workspace are not the agent's doing.
	if relative, inside := f.workspace.relative(place); inside {
		lower = strings.ToLower(relative)
	}
	lower = strings.TrimPrefix(lower, "/")
	return doublestar.MatchUnvalidated(f.anywhere, lower) || doublestar.MatchUnvalidated(f.anywhere+"/**", lower)
}

// mayMatchGlob reports whether a glob that could not be expanded may name the
// path. Only a plain name at any depth, such as .env, can be ruled out.
func (f guardedPath) mayMatchGlob(glob string) bool {
	name := strings.TrimPrefix(f.anywhere, "**/")
	return name == "" || strings.ContainsAny(name, `/*?[{\`) || strings.Contains(glob, "[") ||
		slices.ContainsFunc(strings.Split(strings.ToLower(glob), "/"), func(step string) bool { return matchGlob(step, name) })
}
