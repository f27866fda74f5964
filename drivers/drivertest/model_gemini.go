package drivertest

// Gemini asks for a stream in the path rather than in the body.
const geminiStream = ":streamGenerateContent"

func geminiContent(r reply) Object {
	var parts []Object
	if r.Thinking != "" {
		parts = append(parts, Object{"text": r.Thinking, "thought": true})
	}
	if r.Text != "" {
		parts = append(parts, Object{"text": r.Text})
	}
	for _, tool := range r.Tools {
		parts = append(parts, Object{"functionCall": Object{"name": tool.Name, "args": tool.Input}})
	}
	return Object{
		"responseId": r.id,
		"candidates": []Object{{"content": Object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": Object{
			"promptTokenCount": r.Usage.Input + r.Usage.CacheRead, "cachedContentTokenCount": r.Usage.CacheRead,
			"candidatesTokenCount": r.Usage.Output, "totalTokenCount": r.Usage.Total(),
		},
	}
}

func geminiChunks(r reply) []Object { return []Object{geminiContent(r)} }
