package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func expectSaved(t *testing.T, config, project string, want ...Rule) {
	t.Helper()
	if got, err := Load(config, project); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

func TestSavedRulesBelongToTheirProject(t *testing.T) {
	project, other := linkedWorkspace(t)
	config := filepath.Join(t.TempDir(), "new")
	rules := parseAll(t, `allow command="go test *"`, `deny path=.env reason="two\nlines"`)
	expectSaved(t, config, project)
	for _, rule := range append(rules, rules...) {
		must(t, Save(config, project, rule))
	}
	expectSaved(t, config, filepath.Dir(project)+"/alias/", rules...)
	expectSaved(t, config, other)
	must(t, Forget(config, project, rules[0]))
	if Save(config, project, Rule{Effect: Allow}) == nil {
		t.Error("saved a rule without patterns")
	}
	expectSaved(t, config, project, rules[1])
	if info, err := os.Stat(savedFile(config, project)); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v; want mode 0600", info, err)
	}
}

func TestAnEditedFileKeepsItsComments(t *testing.T) {
	config, rules := t.TempDir(), parseAll(t, `allow tool=a`, `allow tool=b`)
	must(t, Save(config, "/p", rules[0]))
	must(t, os.WriteFile(savedFile(config, "/p"), []byte("\ufeff# mine\r\n\r\nALLOW tool=a"), 0o600))
	must(t, Save(config, "/p", rules[1]))
	expectSaved(t, config, "/p", rules...)
	if content, _ := os.ReadFile(savedFile(config, "/p")); !strings.HasPrefix(string(content), "# mine\n") {
		t.Errorf("the file is now %q", content)
	}
}

func TestADamagedFileIsReportedAndKept(t *testing.T) {
	config, rule := t.TempDir(), Rule{Effect: Allow, Tool: "a"}
	must(t, Save(config, "/p", rule))
	file, damaged := savedFile(config, "/p"), "allow tool=a\ndeny command=\"rm\n"
	must(t, os.WriteFile(file, []byte(damaged), 0o600))
	rules, loadErr := Load(config, "/p")
	for _, err := range []error{loadErr, Save(config, "/p", rule), Forget(config, "/p", rule)} {
		if err == nil || !strings.HasPrefix(err.Error(), file+":2: ") {
			t.Errorf("got %v, want an error at line 2", err)
		}
	}
	if content, _ := os.ReadFile(file); string(content) != damaged || rules != nil {
		t.Errorf("loaded %v, and the file is now %q", rules, content)
	}
}

// Each Save opens the lock anew, so goroutines contend as processes would.
func TestConcurrentSavesLoseNothing(t *testing.T) {
	const savers = 16
	config := t.TempDir()
	var group sync.WaitGroup
	for i := range savers {
		group.Go(func() {
			if err := Save(config, "/p", Rule{Effect: Allow, Tool: fmt.Sprint(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if rules, err := Load(config, "/p"); err != nil || len(rules) != savers {
		t.Errorf("got %v, %v; want %d rules", rules, err, savers)
	}
}
