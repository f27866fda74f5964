package vendors

import (
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

type grokRequest struct {
	CallID    string     `json:"toolCallId"`
	Questions []question `json:"questions"`
	Plan      string     `json:"planContent"`
}

// grokReply has its answers and their annotations under each question's text.
type grokReply struct {
	Outcome     string                    `json:"outcome"`
	Answers     map[string][]string       `json:"answers,omitzero"`
	Annotations map[string]grokAnnotation `json:"annotations,omitempty"`
}

type grokAnnotation struct {
	Notes string `json:"notes"`
}

func (g *grok) OnRequest(request rpc.Request) {
	var params grokRequest
	var p *core.Prompt
	switch {
	case request.Method != "_x.ai/ask_user_question" && request.Method != "_x.ai/exit_plan_mode":
		g.Standard.OnRequest(request)
		return
	case !g.ReadRequest(request, &params):
		return
	case request.Method == "_x.ai/exit_plan_mode":
		p = g.PromptAbout(request, params.CallID, proposal(params.CallID, "exit_plan_mode", params.Plan))
	case len(params.Questions) == 0:
		g.Refuse(request, errNoQuestions)
		return
	default:
		p = g.PromptAbout(request, params.CallID, askOf(params.Questions))
	}
	p.Cancel = func() { g.Peer.Reply(request.ID, grokReply{Outcome: "cancelled"}) }
	p.Reply = func(answer drivers.Answer) bool {
		switch answer.Outcome {
		case drivers.Approved:
			g.Peer.Reply(request.ID, grokReply{Outcome: "approved"})
		case drivers.Answered:
			g.Peer.Reply(request.ID, grokAnswers(params.Questions, answer))
		default:
			p.Cancel()
		}
		return false
	}
	g.Ask(p)
}

// grokAnswers gives free text as the choice "Other", with a note.
func grokAnswers(questions []question, answer drivers.Answer) grokReply {
	reply := grokReply{Outcome: "accepted", Answers: map[string][]string{}, Annotations: map[string]grokAnnotation{}}
	for i, q := range questions {
		labels, free := core.SplitReply(core.ReplyTo(answer, i), q.Options)
		if len(free) > 0 {
			labels = append(labels, "Other")
			reply.Annotations[q.Text] = grokAnnotation{Notes: strings.Join(free, "\n")}
		}
		reply.Answers[q.Text] = labels
	}
	return reply
}
