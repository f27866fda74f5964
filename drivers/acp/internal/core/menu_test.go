package core_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
)

const threeModes = `{"sessionId":"s","modes":{"currentModeId":"calm","availableModes":[{"id":"wild","name":"Wild"},{"id":"calm"},{"id":"plan"}]}}`

func TestAnUnknownAgentsModeGetsAWarningUnlessItWasChosen(t *testing.T) {
	b := acptest.Start(t, "acp", drivers.Spec{}, "")
	b.Reply(threeModes)
	if notice := acptest.Last[*drivers.Notice](b); notice == nil || !strings.Contains(notice.Text, `"calm"`) || !strings.Contains(notice.Text, "wild, calm, plan") {
		t.Errorf("got:\n%s", b.Events)
	}
	if modes := acptest.Last[*drivers.Menu](b).Modes; modes[0].ID != "plan" || modes[1].ID != "calm" || modes[2].Rank <= modes[1].Rank {
		t.Errorf("an unknown mode must count as granting more than the first: %+v", modes)
	}

	b = acptest.Start(t, "acp", drivers.Spec{Config: drivers.Config{Options: map[string]string{"mode": "calm"}}}, "")
	b.Reply(threeModes)
	if notice := acptest.Last[*drivers.Notice](b); notice != nil {
		t.Errorf("warned %q", notice.Text)
	}
}

func TestTheNextPromptWaitsForASettingThatMayBeRefused(t *testing.T) {
	b := acptest.Start(t, "dsh", drivers.Spec{}, "")
	b.Reply(threeModes)
	b.Say("Well.")
	b.EndTurn("end_turn")
	if err := b.Configure(drivers.Settings{Model: "big"}); !errors.Is(err, drivers.ErrUnsupported) {
		t.Errorf("a model, of which there is no choice, gave %v", err)
	}
	acptest.Must(t, b.Configure(drivers.Settings{Mode: "wild"}))
	acptest.Must(t, b.Send("More."))
	b.WantSent("session/set_mode")
	b.AgentWrites(`{"id":%s,"error":{"message":"no"}}`, b.LastCall(""))
	b.WantSent("More.")
	if acptest.Last[*drivers.Identity](b).Mode != "calm" || acptest.Last[*drivers.Notice](b) == nil || acptest.Last[*drivers.Failure](b) != nil {
		t.Errorf("want a warning and the old mode, got:\n%s", b.Events)
	}
}
