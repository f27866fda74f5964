package drivertest

// An outputItem is a part of a response: as a whole, and as it is streamed.
type outputItem struct {
	whole, empty Object
	events       []Object
}

func outputItems(r reply) []outputItem {
	var items []outputItem
	if r.Thinking != "" {
		part := Object{"type": "summary_text", "text": r.Thinking}
		item := outputItem{whole: Object{"type": "reasoning", "id": "rs_" + r.id, "summary": []Object{part}}}
		item.empty = with(item.whole, Object{"summary": []Object{}})
		item.events = []Object{{"type": "response.reasoning_summary_part.added", "summary_index": 0, "part": with(part, Object{"text": ""})}}
		for _, word := range words(r.Thinking) {
			item.events = append(item.events, Object{"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": word})
		}
		item.events = append(item.events, Object{"type": "response.reasoning_summary_text.done", "summary_index": 0, "text": r.Thinking})
		items = append(items, item)
	}
	if r.Text != "" {
		part := Object{"type": "output_text", "text": r.Text, "annotations": []Object{}}
		item := outputItem{whole: Object{"type": "message", "id": "msg_" + r.id, "role": "assistant", "content": []Object{part}}}
		item.empty = with(item.whole, Object{"content": []Object{}})
		for _, word := range words(r.Text) {
			item.events = append(item.events, Object{"type": "response.output_text.delta", "content_index": 0, "delta": word})
		}
		items = append(items, item)
	}
	for _, tool := range r.Tools {
		call := Object{"id": "fc_" + tool.ID, "call_id": tool.ID, "name": tool.Name, "status": "completed"}
		if tool.Namespace != "" {
			call["namespace"] = tool.Namespace
		}
		if tool.Custom != "" {
			call["type"], call["input"] = "custom_tool_call", tool.Custom
		} else {
			call["type"], call["arguments"] = "function_call", tool.arguments()
		}
		items = append(items, outputItem{whole: call, empty: call})
	}
	return items
}

func response(r reply) Object {
	var output []Object
	for _, item := range outputItems(r) {
		output = append(output, item.whole)
	}
	return Object{
		"id": "resp_" + r.id, "object": "response", "created_at": 0, "model": r.model, "status": "completed", "output": output,
		"usage": Object{
			"input_tokens": r.Usage.Input + r.Usage.CacheRead, "input_tokens_details": Object{"cached_tokens": r.Usage.CacheRead},
			"output_tokens": r.Usage.Output, "output_tokens_details": Object{"reasoning_tokens": 0},
			"total_tokens": r.Usage.Total(),
		},
	}
}

func responseEvents(r reply) []Object {
	whole := response(r)
	events := []Object{{"type": "response.created", "response": with(whole, Object{"status": "in_progress", "output": []Object{}, "usage": nil})}}
	for i, item := range outputItems(r) {
		events = append(events, Object{"type": "response.output_item.added", "output_index": i, "item": item.empty})
		for _, event := range item.events {
			events = append(events, with(event, Object{"output_index": i, "item_id": item.whole["id"]}))
		}
		events = append(events, Object{"type": "response.output_item.done", "output_index": i, "item": item.whole})
	}
	return append(events, Object{"type": "response.completed", "response": whole})
}

func chatCalls(r reply) []Object {
	var calls []Object
	for i, tool := range r.Tools {
		calls = append(calls, Object{
			"index": i, "id": tool.ID, "type": "function",
			"function": Object{"name": tool.Name, "arguments": tool.arguments()},
		})
	}
	return calls
}

func chatCompletion(r reply) Object {
	message := Object{"role": "assistant", "content": r.Text}
	if r.Thinking != "" {
		message["reasoning_content"] = r.Thinking
	}
	if len(r.Tools) > 0 {
		message["tool_calls"] = chatCalls(r)
	}
	return Object{
		"id": "chatcmpl-" + r.id, "object": "chat.completion", "created": 0, "model": r.model,
		"choices": []Object{{"index": 0, "message": message, "finish_reason": r.ending("stop", "tool_calls")}},
		"usage": Object{
			"prompt_tokens": r.Usage.Input + r.Usage.CacheRead, "prompt_tokens_details": Object{"cached_tokens": r.Usage.CacheRead},
			"completion_tokens": r.Usage.Output, "total_tokens": r.Usage.Total(),
		},
	}
}

func chatChunks(r reply) []Object {
	last := with(chatCompletion(r), Object{"object": "chat.completion.chunk", "choices": []Object{}})
	var chunks []Object
	add := func(delta Object, finish any) {
		chunks = append(chunks, with(last, Object{"usage": nil, "choices": []Object{{"index": 0, "delta": delta, "finish_reason": finish}}}))
	}
	add(Object{"role": "assistant"}, nil)
	for _, word := range words(r.Thinking) {
		add(Object{"reasoning_content": word}, nil)
	}
	for _, word := range words(r.Text) {
		add(Object{"content": word}, nil)
	}
	for _, call := range chatCalls(r) {
		add(Object{"tool_calls": []Object{call}}, nil)
	}
	add(Object{}, r.ending("stop", "tool_calls"))
	return append(chunks, last)
}
