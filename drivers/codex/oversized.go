package codex

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// A sizeGuard declines the requests that the operator could not see whole:
// those that were clipped, and those about an item that was.
type sizeGuard struct {
	peer         rpc.Peer
	next         func(line []byte)
	clippedItems map[string]bool
}

// guardSizes takes the clipped lines of conn, and returns the handler of the others.
func guardSizes(conn *stdio.Conn, next func(line []byte)) func(line []byte) {
	g := &sizeGuard{peer: rpc.Peer{Conn: conn}, next: next, clippedItems: map[string]bool{}}
	conn.OnClipped = func(line []byte) { g.handle(line, true) }
	return func(line []byte) { g.handle(line, false) }
}

func (g *sizeGuard) handle(line []byte, clipped bool) {
	if (clipped || len(g.clippedItems) > 0) && g.declines(line, clipped) {
		return
	}
	g.next(line)
}

func (g *sizeGuard) declines(line []byte, clipped bool) bool {
	var message struct {
		ID     drivers.JSON `json:"id"`
		Method string       `json:"method"`
		Params struct {
			ItemID string `json:"itemId"`
			Item   struct {
				ID string `json:"id"`
			} `json:"item"`
		} `json:"params"`
	}
	_ = jsonx.Decode(line, &message) // The session reports a line that it cannot read.
	if clipped && message.Method == "item/started" && message.Params.Item.ID != "" {
		g.clippedItems[message.Params.Item.ID] = true
	}
	kind, isRequest := requestKinds[message.Method]
	if !isRequest || len(message.ID) == 0 || !clipped && !g.clippedItems[message.Params.ItemID] {
		return false
	}
	g.peer.Reply(message.ID, kind.refusal)
	return true
}
