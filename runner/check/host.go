package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
)

const (
	commandTimeout = 10 * time.Minute
	fileTimeout    = time.Minute
	// maxOutput is how much of the end of a command's output is reported.
	maxOutput    = 4 << 10
	maxFileBytes = 32 << 20
)

var errTimeout = errors.New("it took too long")

// shell runs sh on the host. With no error, the exit is the script's own.
func (f Facts) shell(ctx context.Context, limit time.Duration, stdout, stderr io.Writer, args ...string) (drivers.Exit, error) {
	if ctx.Err() != nil {
		return drivers.Exit{}, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()
	command := drivers.Command{Program: "sh", Args: append([]string{"-c"}, args...), Dir: f.Dir, Env: f.Env}
	exit, err := host.Run(ctx, f.Host, command, nil, stdout, stderr)
	if err == nil && exit.Lost != nil {
		err = errors.New(exit.String())
	}
	return exit, err
}

func (f Facts) unusable(file string) error {
	if f.Unusable == nil {
		return nil
	}
	return f.Unusable(file)
}

func firstLine(text string) string {
	line, _, more := strings.Cut(strings.TrimSpace(text), "\n")
	if more {
		line += " …"
	}
	return line
}

func (c Check) command(ctx context.Context, facts Facts) Result {
	want := drivers.Exit{Code: c.Exit}
	r := Result{Name: firstLine(c.Command), Expected: want.String()}
	if err := facts.unusable(""); err != nil {
		return r.fault("could not run it: %v", err)
	}
	limit := cmp.Or(c.Timeout, commandTimeout)
	var output tail
	exit, err := facts.shell(ctx, limit, &output, &output, c.Command)
	switch {
	case errors.Is(err, errTimeout):
		// Tests that hang on the agent's code are a verdict on that code.
		return r.verdict(false, "still running after %v%s", limit, &output)
	case err != nil:
		return r.fault("could not run it: %v", err)
	case exit == want:
		return r.verdict(true, "%v", exit)
	default:
		return r.verdict(false, "%v%s", exit, &output)
	}
}

// A tail keeps the end of what is written to it.
type tail struct {
	data []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.data = append(t.data, data...)
	if excess := len(t.data) - maxOutput; excess > 0 {
		t.data, t.cut = append(t.data[:0], t.data[excess:]...), true
	}
	return len(data), nil
}

// String is empty, or starts a new line.
func (t *tail) String() string {
	text := strings.TrimRight(strings.ToValidUTF8(string(t.data), "\uFFFD"), " \r\n")
	switch {
	case text == "":
		return ""
	case t.cut:
		return "\n…" + text
	default:
		return "\n" + text
	}
}

// probe prints the first $2 bytes of the file $1. Its exit codes are none that
// a shell or a wrapper uses for failures of its own. A file in a folder that
// cannot be searched is not known to be absent.
const probe = `
if [ ! -e "$1" ] && [ ! -L "$1" ]; then
	up=$1
	while [ ! -e "$up" ]; do up=$(dirname -- "$up") || exit; done
	if [ -d "$up" ] && [ ! -x "$up" ]; then echo "$up: permission denied" >&2; exit 1; fi
	exit 44
fi
[ "$2" = 0 ] && exit
[ -f "$1" ] || exit 45
head -c "$2" <"$1"`

const (
	exitAbsent     = 44
	exitNotRegular = 45
)

const absent = "absent"

// A found file has its content, or else says what is there instead.
type found struct{ content, instead string }

// read returns up to limit bytes of a file. With a limit of 0, any kind of file will do.
func (f Facts) read(ctx context.Context, path string, limit int) (found, error) {
	if err := f.unusable(path); err != nil {
		return found{}, err
	}
	var content strings.Builder
	var stderr tail
	switch exit, err := f.shell(ctx, fileTimeout, &content, &stderr, probe, "sh", path, strconv.Itoa(limit)); {
	case err != nil:
		return found{}, err
	case exit.Code == exitAbsent:
		return found{instead: absent}, nil
	case exit.Code == exitNotRegular:
		return found{instead: "not a regular file"}, nil
	case !exit.Success():
		return found{}, fmt.Errorf("%v%s", exit, &stderr)
	}
	return found{content: content.String()}, nil
}

func (c Check) file(ctx context.Context, facts Facts) Result {
	r, wanted := Result{Name: "file " + c.File, Expected: c.wanted()}, maxFileBytes+1
	if c.Absent {
		r.Expected, wanted = absent, 0
	} else if r.Expected == "" {
		r.Expected, wanted = "exists", 0
	}
	switch file, err := facts.read(ctx, c.File, wanted); {
	case err != nil:
		return r.fault("could not look: %v", err)
	case file.instead != "":
		return r.verdict(c.Absent && file.instead == absent, "%s", file.instead)
	case wanted == 0:
		return r.verdict(!c.Absent, "exists")
	case len(file.content) > maxFileBytes:
		return r.fault("larger than %d MiB; search it with a command", maxFileBytes>>20)
	default:
		return c.text(r, file.content)
	}
}
