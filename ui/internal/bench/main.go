// Bench measures fanloft against its targets, and prints the table of
// docs/performance.md. It needs Linux.
//
//	go run ./ui/internal/bench [-lux PROGRAM] [-repeat N] [ROW...]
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
	"syscall"
)

const module = "github.com/fanloft/fanloft"

// A bench is one sitting.
type bench struct {
	// ctx ends every program that is being measured.
	ctx context.Context
	// dir holds the programs that were built, and the projects.
	dir string
	// lux is the program to compare with, if any.
	lux    string
	repeat int
	// shrink divides every count and duration, for a test.
	shrink int
}

func main() {
	b := &bench{shrink: 1}
	flag.StringVar(&b.lux, "lux", "", "compare with this lux `program`")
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
	if b.lux != "" {
		b.lux = must(filepath.Abs(must(exec.LookPath(b.lux))))
	}
	build := exec.CommandContext(b.ctx, "go", "build", "-race=false", "-buildvcs=false", "-o", b.dir, module, module+"/ui/internal/bench/loadagent")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as a release is built
	output(build)

	fmt.Fprintln(out, "| Row | Measure | Target | fanloft | lux | |\n|---|---|---|---|---|---|")
	for _, row := range rows {
		if len(names) == 0 || slices.Contains(names, row.name) {
			for _, f := range row.measure(b) {
				fmt.Fprintf(out, "| `%s` | %s | %s | %s | %s | %s |\n", row.name, f.measure, f.target, f.fanloft, f.lux, f.verdict)
			}
		}
	}
	return nil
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
