package drivertest

// An anthropicBlock is a part of a message: as a whole, and as it is streamed.
type anthropicBlock struct {
	whole, empty Object
	deltas       []Object
}

func anthropicBlocks(r reply) []anthropicBlock {
	var blocks []anthropicBlock
	prose := func(kind, text string) anthropicBlock {
		block := anthropicBlock{whole: Object{"type": kind, kind: text}, empty: Object{"type": kind, kind: ""}}
		for _, word := range words(text) {
			block.deltas = append(block.deltas, Object{"type": kind + "_delta", kind: word})
		}
		return block
	}
	if r.Thinking != "" {
		const signature = "c2NyaXB0ZWQ="
		block := prose("thinking", r.Thinking)
		block.whole["signature"], block.empty["signature"] = signature, ""
		block.deltas = append(block.deltas, Object{"type": "signature_delta", "signature": signature})
		blocks = append(blocks, block)
	}
	if r.Text != "" {
		blocks = append(blocks, prose("text", r.Text))
	}
	for _, tool := range r.Tools {
		call := Object{"type": "tool_use", "id": tool.ID, "name": tool.Name, "input": tool.Input}
		blocks = append(blocks, anthropicBlock{
			whole:  call,
			empty:  with(call, Object{"input": Object{}}),
			deltas: []Object{{"type": "input_json_delta", "partial_json": tool.arguments()}},
		})
	}
	return blocks
}

func anthropicUsage(r reply, output int64) Object {
	return Object{
		"input_tokens": r.Usage.Input, "output_tokens": output,
		"cache_read_input_tokens": r.Usage.CacheRead, "cache_creation_input_tokens": r.Usage.CacheCreation,
	}
}

func anthropicMessage(r reply) Object {
	var content []Object
	for _, block := range anthropicBlocks(r) {
		content = append(content, block.whole)
	}
	return Object{
		"id": "msg_" + r.id, "type": "message", "role": "assistant", "model": r.model, "content": content,
		"stop_reason": r.ending("end_turn", "tool_use"), "stop_sequence": nil, "usage": anthropicUsage(r, r.Usage.Output),
	}
}

func anthropicEvents(r reply) []Object {
	message := anthropicMessage(r)
	// As in the real API, the output count is a placeholder until the end.
	opening := with(message, Object{"content": []Object{}, "stop_reason": nil, "usage": anthropicUsage(r, min(r.Usage.Output, 1))})
	events := []Object{{"type": "message_start", "message": opening}}
	for i, block := range anthropicBlocks(r) {
		events = append(events, Object{"type": "content_block_start", "index": i, "content_block": block.empty})
		for _, delta := range block.deltas {
			events = append(events, Object{"type": "content_block_delta", "index": i, "delta": delta})
		}
		events = append(events, Object{"type": "content_block_stop", "index": i})
	}
	return append(events,
		Object{
			"type":  "message_delta",
			"delta": Object{"stop_reason": message["stop_reason"], "stop_sequence": nil},
			"usage": Object{"output_tokens": r.Usage.Output},
		},
		Object{"type": "message_stop"})
}
