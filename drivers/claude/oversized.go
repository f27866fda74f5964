package claude

import (
	"github.com/fanloft/fanloft/drivers/internal/stdio"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// refuseOversized returns the handler of clipped lines. It refuses a request,
// which the operator could not see whole, and passes the rest on.
func refuseOversized(conn *stdio.Conn, handle func(line []byte)) func(line []byte) {
	return func(line []byte) {
		var head struct {
			Type string `json:"type"`
			ID   string `json:"request_id"`
		}
		if jsonx.Decode(line, &head) != nil || head.Type != "control_request" {
			handle(line)
			return
		}
		conn.Send(controlResponse{Type: "control_response", Response: reply{Subtype: "error", ID: head.ID, Error: stdio.TooLarge}})
	}
}
