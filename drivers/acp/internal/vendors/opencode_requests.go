package vendors

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// An openCodeRequest asks for a permission or holds questions.
type openCodeRequest struct {
	ID      string `json:"id"`
	Session string `json:"sessionID"`
	Tool    struct {
		CallID string `json:"callID"`
	} `json:"tool"`

	Permission string       `json:"permission"`
	Patterns   []string     `json:"patterns"`
	Metadata   drivers.JSON `json:"metadata"`
	Questions  []question   `json:"questions"`
}

type openCodeReply struct {
	Reply   string `json:"reply"`
	Message string `json:"message,omitempty"`
}

// An openCodeDenial is a denial that has not been sent yet.
type openCodeDenial struct{ id, message string }

func (o *openCode) onAsked(kind string, properties drivers.JSON) {
	var request openCodeRequest
	err := jsonx.DecodeStrict(properties, &request)
	if err == nil && kind == "question" && len(request.Questions) == 0 {
		err = errNoQuestions
	}
	known := core.DecodeOrZero[core.Arguments](properties)
	id := known.Text("id")
	if kind == "permission" && known.Text("sessionID") == o.ID {
		o.portRequestIDs = append(o.portRequestIDs, id)
	}
	reject := func() { o.port.post(openCodeReply{Reply: "reject"}, kind, id, "reply") }
	if kind == "question" {
		reject = func() { o.port.post(struct{}{}, kind, id, "reject") }
	}
	if err != nil {
		o.Warn(drivers.Main, "refused a request that could not be read (%s): %v", kind, err)
		reject()
		return
	}
	agent := o.AgentOf(request.Session)
	p := &core.Prompt{Agent: agent, OpenCall: o.FindCall(agent, request.Tool.CallID), Cancel: reject}
	if kind == "question" {
		o.fillQuestion(p, request)
	} else {
		o.fillApproval(p, request)
	}
	o.requests[id] = p
	o.Ask(p)
}

func (o *openCode) fillQuestion(p *core.Prompt, request openCodeRequest) {
	p.Prompt = askOf(request.Questions)
	p.Reply = func(answer drivers.Answer) bool {
		if answer.Outcome == drivers.Answered {
			o.port.post(map[string][][]string{"answers": answer.Replies}, "question", request.ID, "reply")
		} else {
			p.Cancel()
		}
		return false
	}
}

// fillApproval describes the call by its input and, over that, the request's
// own account, which has the diff of an edit.
func (o *openCode) fillApproval(p *core.Prompt, request openCodeRequest) {
	asked := core.Call{ID: request.Tool.CallID, Name: request.Permission}
	input := core.Arguments{}
	if p.OpenCall != nil {
		asked.Name = p.OpenCall.Name
		maps.Copy(input, p.OpenCall.Arguments())
	}
	maps.Copy(input, core.DecodeOrZero[core.Arguments](request.Metadata))
	asked.Kind, asked.Input = openCodeKinds[asked.Name], jsonx.Encode(input)
	p.Prompt = o.ApprovalOf(&asked)
	if openCodeKinds[request.Permission] == "" {
		p.Text = strings.TrimSpace(request.Permission + ": " + strings.Join(request.Patterns, ", "))
		// Such as a folder outside the workspace, which a command would use.
		if asked.Kind != "" {
			p.Extra = append(p.Extra, p.Text)
		}
	}
	p.Reply = func(answer drivers.Answer) bool {
		if answer.Outcome == drivers.Approved {
			o.port.post(openCodeReply{Reply: "once"}, "permission", request.ID, "reply")
		} else {
			// Without a message, a denial would end the agent's turn.
			o.denials[p.Agent] = append(o.denials[p.Agent], openCodeDenial{request.ID, cmp.Or(answer.Reason, core.CarryOn)})
		}
		o.sendDenials(p.Agent)
		return true
	}
}

// sendDenials delays denials while the agent waits for other approvals:
// OpenCode rejects all of an agent's open requests with the first.
func (o *openCode) sendDenials(agent string) {
	pending := o.denials[agent]
	if len(pending) == 0 || slices.ContainsFunc(o.Prompts, func(p *core.Prompt) bool { return p.Agent == agent && p.Type == drivers.Approve }) {
		return
	}
	delete(o.denials, agent)
	var messages []string
	for _, denial := range pending {
		messages = append(messages, denial.message)
	}
	// Those that are rejected with the first have no message, and do end the turn.
	o.AfterDenial = true
	reply := openCodeReply{Reply: "reject", Message: strings.Join(slices.Compact(messages), "\n")}
	for _, denial := range pending {
		o.port.post(reply, "permission", denial.id, "reply")
	}
}

// onSettled learns that a request is over, whether or not by our answer.
func (o *openCode) onSettled(agent string, event *openCodeEvent) {
	settled := o.requests[event.RequestID]
	delete(o.requests, event.RequestID)
	o.Withdraw(func(p *core.Prompt) bool { return p == settled })
	o.denials[agent] = slices.DeleteFunc(o.denials[agent], func(d openCodeDenial) bool { return d.id == event.RequestID })
	o.sendDenials(agent)
	o.cancelSettledCopies()
}

func (o *openCode) OnPermission(p *core.Permission) {
	o.acpRequests = append(o.acpRequests, p)
	o.cancelSettledCopies()
}

// cancelSettledCopies cancels the ACP copy of each settled request. Any sooner, and
// OpenCode would take that as the answer.
func (o *openCode) cancelSettledCopies() {
	for len(o.acpRequests) > 0 && len(o.portRequestIDs) > 0 && o.requests[o.portRequestIDs[0]] == nil {
		o.Peer.Reply(o.acpRequests[0].Request.ID, core.Cancelled)
		o.acpRequests, o.portRequestIDs = o.acpRequests[1:], o.portRequestIDs[1:]
	}
}
