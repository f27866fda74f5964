package load

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
)

// converse speaks just enough ACP to stay open between turns, which lux-jsonl cannot.
func converse(stdin io.Reader, stdout io.Writer) error {
	lines := bufio.NewScanner(stdin)
	for lines.Scan() {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if err := json.Unmarshal(lines.Bytes(), &request); err != nil {
			return err
		}
		result := `{}`
		switch request.Method {
		case "initialize":
			result = `{"protocolVersion":1}`
		case "session/new":
			result = `{"sessionId":"s"}`
		case "session/prompt":
			fmt.Fprintln(stdout, `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s",`+
				`"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"What next?"}}}}`)
			result = `{"stopReason":"end_turn"}`
		}
		if request.ID != nil {
			fmt.Fprintf(stdout, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.ID, result)
		}
	}
	return lines.Err()
}
