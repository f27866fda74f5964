package translate

import (
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestAPromptGivesAReasonOnlyIfThatSaysSomething(t *testing.T) {
	for reason, want := range map[string]string{
		"":                               "Run the tests",
		"This command requires approval": "Run the tests",
		"It writes outside the project":  "It writes outside the project",
	} {
		request, err := NewRequest(Permission{Tool: "Bash", Input: drivers.JSON(`{"command":"make","description":"Run the tests"}`), Reason: reason})
		if err != nil {
			t.Fatal(err)
		}
		if got := request.Prompt("1").Text; got != want {
			t.Errorf("with the reason %q it says %q", reason, got)
		}
	}
}
