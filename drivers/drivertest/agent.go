package drivertest

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

// An Agent is how to make one program follow a script with no account.
type Agent struct {
	// Driver is the value of `driver` in a case file.
	Driver  string
	Program string

	// Configure points the program at the model with that URL. It returns the
	// settings and the files that belong in its home, by relative path.
	Configure func(url, home string) (drivers.Config, map[string]string)
	// Play takes the place of Configure for a stand-in that has no model. It
	// returns settings that act out the script from "@@main", and that repeat
	// each answer to a prompt in the result of its call.
	Play func(Script) drivers.Config

	// Shell, Spawn and Ask are how its model runs a command, starts a subagent
	// and asks a question. Each is nil if the model cannot.
	Shell func(command string) Tool
	Spawn func(name, prompt string) Tool
	Ask   func(question drivers.Question) Tool
	// Join returns the turns that wait for n subagents, unless Spawn waits.
	Join func(n int) []Turn
	// Nests is set when a subagent can spawn another.
	Nests bool
	// PooledTokens is set when it does not say what each subagent spent. The
	// driver must then report the whole bill in its totals, or partial figures.
	PooledTokens bool
}

// Offline checks that the program can run here, writes its files into home,
// and returns the settings that point it at the model with that URL.
func (a Agent) Offline(t testing.TB, url, home string) drivers.Config {
	t.Helper()
	RequireAgent(t, a.Program)
	config, files := a.Configure(url, home)
	for name, content := range files {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	env := map[string]string{"HOME": home}
	maps.Copy(env, config.Env)
	config.Env = env
	return config
}

// Environ is the base environment for a host in tests: PATH, and nothing that
// could lead an agent to an account.
func Environ() []string { return []string{"PATH=" + os.Getenv("PATH")} }

// Require returns the path of a program. Without it the test is skipped, or
// fails if FANLOFT_TEST_REQUIRE is set.
func Require(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Unavailable(t, program+" is not installed")
	}
	return path
}

// RequireAgent is [Require] for a real agent, which must also have no network
// but loopback: then no test can reach a vendor, whatever the agent tries.
func RequireAgent(t testing.TB, program string) string {
	t.Helper()
	path := Require(t, program)
	interfaces, err := net.Interfaces()
	must(t, err)
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			Unavailable(t, fmt.Sprintf("%s only runs with no network, but %s is up; see docs/drivers.md", program, link.Name))
		}
	}
	return path
}

// Unavailable skips the test, or fails it if FANLOFT_TEST_REQUIRE is set.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("FANLOFT_TEST_REQUIRE") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// choices spells a question's choices as most question tools take them.
func choices(question drivers.Question) []Object {
	var options []Object
	for _, choice := range question.Choices {
		options = append(options, Object{"label": choice.Label, "description": choice.Description})
	}
	return options
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// NodePackage returns the folder of an npm package in NODE_PATH. Without the
// package, the test is Unavailable.
func NodePackage(t testing.TB, name string) string {
	t.Helper()
	for _, modules := range filepath.SplitList(os.Getenv("NODE_PATH")) {
		dir := filepath.Join(modules, name)
		if _, err := os.Stat(filepath.Join(dir, "package.json")); err == nil {
			return dir
		}
	}
	Unavailable(t, "the npm package "+name+" is not in NODE_PATH")
	return ""
}
