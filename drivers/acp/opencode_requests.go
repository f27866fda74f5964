package acp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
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
	known := peek[arguments](properties)
	id := known.text("id")
	if kind == "permission" && known.text("sessionID") == o.id {
		o.originals = append(o.originals, id)
	}
	reject := func() { o.port.post(openCodeReply{Reply: "reject"}, kind, id, "reply") }
	if kind == "question" {
		reject = func() { o.port.post(struct{}{}, kind, id, "reject") }
	}
	if err != nil {
		o.warn(drivers.Main, "refused a request that could not be read (%s): %v", kind, err)
		reject()
		return
	}
	agent := o.agentOf(request.Session)
	p := &prompt{agent: agent, call: o.findCall(agent, request.Tool.CallID), cancel: reject}
	if kind == "question" {
		o.fillQuestion(p, request)
	} else {
		o.fillApproval(p, request)
	}
	o.requests[id] = p
	o.ask(p)
}

func (o *openCode) fillQuestion(p *prompt, request openCodeRequest) {
	p.Prompt = askOf(request.Questions)
	p.reply = func(answer drivers.Answer) bool {
		if answer.Outcome == drivers.Answered {
			o.port.post(map[string][][]string{"answers": answer.Replies}, "question", request.ID, "reply")
		} else {
			p.cancel()
		}
		return false
	}
}

// fillApproval describes the call by its input and, over that, the request's
// own account, which has the diff of an edit.
func (o *openCode) fillApproval(p *prompt, request openCodeRequest) {
	asked := call{id: request.Tool.CallID, name: request.Permission}
	input := arguments{}
	if p.call != nil {
		asked.name = p.call.name
		maps.Copy(input, p.call.arguments())
	}
	maps.Copy(input, peek[arguments](request.Metadata))
	asked.kind, asked.input = openCodeKinds[asked.name], jsonx.Encode(input)
	p.Prompt = o.approvalOf(&asked)
	if openCodeKinds[request.Permission] == "" {
		p.Text = strings.TrimSpace(request.Permission + ": " + strings.Join(request.Patterns, ", "))
		// Such as a folder outside the workspace, which a command would use.
		if asked.kind != "" {
			p.Extra = append(p.Extra, p.Text)
		}
	}
	p.reply = func(answer drivers.Answer) bool {
		if answer.Outcome == drivers.Approved {
			o.port.post(openCodeReply{Reply: "once"}, "permission", request.ID, "reply")
		} else {
			// Without a message, a denial would end the agent's turn.
			o.denials[p.agent] = append(o.denials[p.agent], openCodeDenial{request.ID, cmp.Or(answer.Reason, carryOn)})
		}
		o.sendDenials(p.agent)
		return true
	}
}

// sendDenials holds denials back while the agent waits for other approvals:
// OpenCode rejects all of an agent's open requests with the first.
func (o *openCode) sendDenials(agent string) {
	held := o.denials[agent]
	if len(held) == 0 || slices.ContainsFunc(o.prompts, func(p *prompt) bool { return p.agent == agent && p.Type == drivers.Approve }) {
		return
	}
	delete(o.denials, agent)
	var messages []string
	for _, denial := range held {
		messages = append(messages, denial.message)
	}
	// Those that go down with the first have no message, and do end the turn.
	o.stalled = true
	reply := openCodeReply{Reply: "reject", Message: strings.Join(slices.Compact(messages), "\n")}
	for _, denial := range held {
		o.port.post(reply, "permission", denial.id, "reply")
	}
}

// onSettled learns that a request is over, whether or not by our answer.
func (o *openCode) onSettled(agent string, event *openCodeEvent) {
	settled := o.requests[event.RequestID]
	delete(o.requests, event.RequestID)
	o.withdraw(func(p *prompt) bool { return p == settled })
	o.denials[agent] = slices.DeleteFunc(o.denials[agent], func(d openCodeDenial) bool { return d.id == event.RequestID })
	o.sendDenials(agent)
	o.releaseTwins()
}

func (o *openCode) onPermission(p *permission) {
	o.twins = append(o.twins, p)
	o.releaseTwins()
}

// releaseTwins cancels each twin once its original is settled. Any sooner, and
// OpenCode would take that as the answer.
func (o *openCode) releaseTwins() {
	for len(o.twins) > 0 && len(o.originals) > 0 && o.requests[o.originals[0]] == nil {
		o.peer.Reply(o.twins[0].request.ID, cancelled)
		o.twins, o.originals = o.twins[1:], o.originals[1:]
	}
}
