package vendors

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// openCodeEvent holds the properties of the events that are not requests.
type openCodeEvent struct {
	Session   string `json:"sessionID"`
	RequestID string `json:"requestID"`
	PartID    string `json:"partID"`
	Delta     string `json:"delta"`
	Info      struct {
		ID     string `json:"id"`
		Parent string `json:"parentID"`
		Title  string `json:"title"`
	} `json:"info"`
	Part   openCodePart `json:"part"`
	Todos  []core.Todo  `json:"todos"`
	Status struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"status"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
			Status  int    `json:"statusCode"`
		} `json:"data"`
	} `json:"error"`
}

// An openCodePart is a text, a thought, a tool call or the end of a model call.
type openCodePart struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Text string `json:"text"`
	Time struct {
		Start int64 `json:"start"`
		End   int64 `json:"end"`
	} `json:"time"`

	Tool   string `json:"tool"`
	CallID string `json:"callID"`
	State  struct {
		Status   string         `json:"status"`
		Input    drivers.JSON   `json:"input"`
		Output   string         `json:"output"`
		Error    string         `json:"error"`
		Metadata core.Arguments `json:"metadata"`
	} `json:"state"`

	Cost   float64 `json:"cost"`
	Tokens struct {
		Input     int64 `json:"input"`
		Output    int64 `json:"output"`
		Reasoning int64 `json:"reasoning"`
		Cache     struct {
			Read  int64 `json:"read"`
			Write int64 `json:"write"`
		} `json:"cache"`
	} `json:"tokens"`
}

// openCodeText is a text or thought that the model is still writing.
type openCodeText struct{ thinking bool }

var (
	openCodeAgentSuffix = regexp.MustCompile(` \(@\S+ subagent\)$`)
	openCodeReport      = regexp.MustCompile(`(?s)<task_result>\n(.*)\n</task_result>`)
)

func (o *openCode) onEvent(line []byte) {
	var envelope struct {
		Type       string       `json:"type"`
		Properties drivers.JSON `json:"properties"`
	}
	err := jsonx.Decode(line, &envelope)
	// A heartbeat comes even from an agent that hangs.
	if envelope.Type == "server.heartbeat" {
		return
	}
	o.Sink.Wire(drivers.FromAgent, line)
	var event openCodeEvent
	switch name := envelope.Type; {
	case err != nil:
		o.Peer.Conn.Stray(line)
	case name == "server.connected" && o.onConnect != nil:
		next := o.onConnect
		o.onConnect = nil
		next()
	case name == "permission.asked" || name == "question.asked":
		o.onAsked(strings.TrimSuffix(name, ".asked"), envelope.Properties)
	case openCodeHandlers[name] != nil && o.Prompted && o.Read(name, envelope.Properties, &event):
		openCodeHandlers[name](o, o.AgentOf(event.Session), &event)
	}
}

var openCodeHandlers = map[string]func(o *openCode, agent string, event *openCodeEvent){
	"session.created":      (*openCode).onSession,
	"session.status":       (*openCode).onStatus,
	"session.error":        (*openCode).onError,
	"message.part.delta":   (*openCode).onDelta,
	"message.part.updated": (*openCode).onPart,
	"permission.replied":   (*openCode).onSettled,
	"question.replied":     (*openCode).onSettled,
	"question.rejected":    (*openCode).onSettled,
	"todo.updated":         func(o *openCode, agent string, event *openCodeEvent) { o.Plan(agent, event.Todos) },
}

func (o *openCode) onSession(_ string, event *openCodeEvent) {
	if info := event.Info; info.Parent != "" {
		o.Spawn(info.ID, &drivers.Spawn{Parent: o.AgentOf(info.Parent), Name: openCodeAgentSuffix.ReplaceAllString(info.Title, "")})
	}
}

func (o *openCode) onStatus(agent string, event *openCodeEvent) {
	switch status := event.Status; {
	case status.Type == "retry":
		o.Warn(agent, "retrying the model call: %s", status.Message)
		o.Emit(agent, &drivers.Activity{Text: "retrying the model call"})
	case agent != drivers.Main:
	case status.Type == "busy":
		o.state = core.Working
	case o.state == core.Working:
		o.state = core.Idle
	}
}

func (o *openCode) onError(agent string, event *openCodeEvent) {
	problem := cmp.Or(event.Error.Data.Message, event.Error.Name)
	if status := event.Error.Data.Status; status != 0 {
		problem = fmt.Sprintf("HTTP %d: %s", status, problem)
	}
	switch {
	case event.Error.Name == "MessageAbortedError":
	case event.Session == o.ID:
		o.ProviderError = problem
	default:
		o.Warn(agent, "%s", problem)
	}
}

func (o *openCode) onDelta(agent string, event *openCodeEvent) {
	if text := o.parts[event.PartID]; text != nil && event.Delta != "" {
		o.Emit(agent, &drivers.Message{ID: event.PartID, Thinking: text.thinking, Delta: true, Text: event.Delta})
	}
}

func (o *openCode) onPart(agent string, event *openCodeEvent) {
	switch part := &event.Part; part.Type {
	case "text", "reasoning":
		o.onText(agent, part)
	case "tool":
		o.onTool(agent, part)
	case "step-start":
		o.ModelAnswered(agent)
	case "step-finish":
		o.onStep(agent, part)
	case "compaction":
		o.Emit(agent, &drivers.Activity{Text: "compacting the context"})
	}
}

func (o *openCode) onText(agent string, part *openCodePart) {
	if part.Time.Start != 0 && part.Text != "" {
		o.ModelProgressed(agent)
	}
	switch thinking := part.Type == "reasoning"; {
	case part.Time.Start == 0:
		// Only the model's texts are timed; this is a prompt.
	case part.Time.End == 0:
		o.parts[part.ID] = &openCodeText{thinking: thinking}
	case o.parts[part.ID] != nil:
		delete(o.parts, part.ID)
		if part.Text != "" {
			o.Emit(agent, &drivers.Message{ID: part.ID, Thinking: thinking, Text: part.Text})
		}
	}
}

func (o *openCode) onStep(agent string, part *openCodePart) {
	if o.counted[part.ID] {
		return
	}
	o.counted[part.ID] = true
	if agent == drivers.Main {
		o.ProviderError = ""
	}
	t := part.Tokens
	spend := &drivers.Spend{
		Usage: drivers.Usage{Input: t.Input, Output: t.Output + t.Reasoning, CacheRead: t.Cache.Read, CacheCreation: t.Cache.Write},
		Model: o.ModelOf(agent),
	}
	// OpenCode works the cost out from list prices, and gives 0 without any.
	if part.Cost > 0 {
		spend.Cost = &drivers.Cost{USD: part.Cost, Estimate: true}
	}
	o.Spend(agent, spend)
}

func (o *openCode) onTool(agent string, part *openCodePart) {
	state := part.State
	ended := state.Status == "completed" || state.Status == "error"
	// Old calls come round again when their output is pruned.
	if ended && o.FindCall(agent, part.CallID) == nil {
		return
	}
	c := o.UpdateCall(agent, &core.CallUpdate{ID: part.CallID, Name: part.Tool, Kind: openCodeKinds[part.Tool], Input: state.Input})
	result := cmp.Or(state.Error, state.Output)
	if child := state.Metadata.Text("sessionId"); part.Tool == "task" && child != "" && !ended {
		o.delegated(c, child, core.DecodeOrZero[core.Arguments](state.Metadata["model"]))
	}
	if !ended {
		o.ExtendOutput(c, state.Metadata.Text("output"))
		return
	}
	if report := openCodeReport.FindStringSubmatch(result); report != nil && c.Child != "" {
		result = report[1]
	}
	o.Complete(c.Child, core.StatusOf(state.Status), result)
	o.EndCall(c, state.Status == "error" || core.DecodeOrZero[int](state.Metadata["exit"]) != 0, result)
}

// delegated ties a subagent to the call that has started or revived it.
func (o *openCode) delegated(c *core.Call, child string, model core.Arguments) {
	if c.Child == child {
		return
	}
	c.Child = child
	about := c.Spawn()
	if id := model.Text("modelID"); id != "" {
		about.Model = model.Text("providerID") + "/" + id
	}
	o.Spawn(child, about)
}
