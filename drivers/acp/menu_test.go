package acp

import (
	"errors"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

const threeModes = `{"sessionId":"s","modes":{"currentModeId":"calm","availableModes":[{"id":"wild","name":"Wild"},{"id":"calm"},{"id":"plan"}]}}`

func TestAnUnknownAgentsModeGetsAWarningUnlessItWasChosen(t *testing.T) {
	b := greet(t, "acp", drivers.Spec{}, "")
	b.reply(threeModes)
	if notice := last[*drivers.Notice](b); notice == nil || !strings.Contains(notice.Text, `"calm"`) || !strings.Contains(notice.Text, "wild, calm, plan") {
		t.Errorf("got:\n%s", b.events)
	}
	if modes := last[*drivers.Menu](b).Modes; modes[0].ID != "plan" || modes[1].ID != "calm" || modes[2].Rank <= modes[1].Rank {
		t.Errorf("an unknown mode must count as granting more than the first: %+v", modes)
	}

	b = greet(t, "acp", drivers.Spec{Config: drivers.Config{Options: map[string]string{"mode": "calm"}}}, "")
	b.reply(threeModes)
	if notice := last[*drivers.Notice](b); notice != nil {
		t.Errorf("warned %q", notice.Text)
	}
}

func TestTheNextPromptWaitsForASettingThatMayBeRefused(t *testing.T) {
	b := greet(t, "dsh", drivers.Spec{}, "")
	b.reply(threeModes)
	b.say("Well.")
	b.endTurn("end_turn")
	if err := b.Configure(drivers.Settings{Model: "big"}); !errors.Is(err, drivers.ErrUnsupported) {
		t.Errorf("a model, of which there is no choice, gave %v", err)
	}
	must(t, b.Configure(drivers.Settings{Mode: "wild"}))
	must(t, b.Send("More."))
	b.wantSent("session/set_mode")
	b.hear(`{"id":%s,"error":{"message":"no"}}`, b.lastCall(""))
	b.wantSent("More.")
	if last[*drivers.Identity](b).Mode != "calm" || last[*drivers.Notice](b) == nil || last[*drivers.Failure](b) != nil {
		t.Errorf("want a warning and the old mode, got:\n%s", b.events)
	}
}
