// Bench measures fanloft against its targets, and prints the table of
// docs/performance.md. It needs Linux.
//
//	go run ./ui/internal/bench [-lux PROGRAM] [-ccusage PROGRAM] [-repeat N] [ROW...]
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const module = "github.com/fanloft/fanloft"

// A bench is one sitting.
type bench struct {
	// ctx ends every program that is being measured.
	ctx context.Context
	// dir holds the programs that were built, and the projects.
	dir string
	// lux and ccusage are programs to compare with, and release a commit. Each can be empty.
	lux, ccusage, release string
	history               func() string
	repeat                int
	// shrink divides every count and duration, for a test.
	shrink int
}

func main() {
	b := &bench{shrink: 1}
	flag.StringVar(&b.lux, "lux", "", "compare with this lux `program`")
	flag.StringVar(&b.ccusage, "ccusage", "", "compare with this ccusage `program`")
	flag.StringVar(&b.release, "release", "1aeb186", "compare with the release at this `commit`")
	flag.IntVar(&b.repeat, "repeat", 3, "take the median of `n` runs")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] [ROW...]\nrows:", rowNames())
		flag.PrintDefaults()
	}
	flag.Parse()
	if b.repeat < 1 || slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(rowNames(), name) }) {
		flag.Usage()
		os.Exit(2)
	}
	b.ctx, _ = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err := b.print(os.Stdout, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// print measures the rows with those names, or all of them.
func (b *bench) print(out io.Writer, names []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "fanloft-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause
		default:
			panic(cause)
		}
	}()
	check(adoptOrphans())
	b.history = b.historyMaker()
	b.findPrograms()

	fmt.Fprintln(out, "| Row | Measure | Target | fanloft | Peer | |\n|---|---|---|---|---|---|")
	for _, row := range rows {
		if len(names) == 0 || slices.Contains(names, row.name) {
			for _, f := range row.measure(b) {
				fmt.Fprintf(out, "| `%s` | %s | %s | %s | %s | %s |\n", row.name, f.measure, f.target, f.fanloft, f.peer, f.verdict)
			}
		}
	}
	return nil
}

// findPrograms finds the peers, and builds the rest.
func (b *bench) findPrograms() {
	for _, peer := range []*string{&b.lux, &b.ccusage} {
		if *peer != "" {
			*peer = must(filepath.Abs(must(exec.LookPath(*peer))))
		}
	}
	build := func(dir, out string, packages ...string) {
		cmd := exec.CommandContext(b.ctx, "go", append([]string{"build", "-race=false", "-buildvcs=false", "-o", out}, packages...)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0") // as a release is built
		output(cmd)
	}
	build("", b.dir, module, module+"/ui/internal/bench/loadagent")
	if b.release != "" {
		source, root := filepath.Join(b.dir, "source"), strings.TrimSpace(output(exec.CommandContext(b.ctx, "git", "rev-parse", "--show-toplevel")))
		output(exec.CommandContext(b.ctx, "git", "clone", "--quiet", "--shared", "--no-checkout", root, source))
		output(exec.CommandContext(b.ctx, "git", "-C", source, "checkout", "--quiet", b.release))
		build(source, filepath.Join(b.dir, "release"), ".")
	}
}

// A failure ends the sitting: a figure from a run that went wrong is no figure.
// It is raised as a panic, so that each row reads as its method and no more.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func output(cmd *exec.Cmd) string {
	text, err := cmd.CombinedOutput()
	if err != nil {
		fail("%s: %w\n%s", cmd, err, text[max(len(text)-2000, 0):])
	}
	return string(text)
}
