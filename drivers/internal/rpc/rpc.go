// Package rpc is one end of a JSON-RPC conversation held in lines. Replies,
// requests and notifications reach their handlers in the order in which they
// were written, and no line is dropped unseen. A Peer has no goroutine and no
// lock: its owner holds one mutex round [Peer.Handle] and every other call.
package rpc

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A Conn carries a peer's lines. Package stdio has one.
type Conn interface {
	// Send writes a message without waiting for the other end.
	Send(message any)
	// Stray takes a line that is not protocol.
	Stray(line []byte)
}

// A Peer makes calls and routes what arrives. Set its fields before use.
type Peer struct {
	Conn Conn
	// Version is the "jsonrpc" member of what is sent; if empty, it is left out.
	Version string

	// OnNotification and OnRequest may keep their arguments. A request is
	// owed one [Peer.Reply], [Peer.Fail] or [Peer.Refuse], now or later.
	OnNotification func(method string, params jsontext.Value)
	OnRequest      func(Request)

	lastID  int64
	pending map[string]ReplyFunc
}

// A Request is a call from the other end.
type Request struct {
	// ID is kept as it was written: 0 and "0" are valid, and distinct.
	ID     jsontext.Value
	Method string
	Params jsontext.Value
}

// A ReplyFunc receives the result of a call, or else its error.
type ReplyFunc func(result jsontext.Value, err *Error)

type outgoing struct {
	Version string         `json:"jsonrpc,omitzero"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  any            `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   *Error         `json:"error,omitzero"`
}

type incoming struct {
	ID, Params, Result jsontext.Value
	Method             string
	Error              *Error
}

// read reports whether the line is a message. It keeps no part of the line.
func (in *incoming) read(line []byte) bool {
	var method, failure jsontext.Value
	valid := jsonx.Members(line, func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "id":
			in.ID = value.Clone()
		case "method":
			method = value
		case "params":
			in.Params = value.Clone()
		case "result":
			in.Result = value.Clone()
		case "error":
			failure = value
		}
	})
	in.Method = jsonx.String(method)
	return valid && (failure == nil || jsonx.Decode(failure, &in.Error) == nil)
}

// Call sends a request. Its reply goes to onReply, from inside [Peer.Handle],
// or nowhere if that is nil.
func (p *Peer) Call(method string, params any, onReply ReplyFunc) {
	if p.pending == nil {
		p.pending = map[string]ReplyFunc{}
	}
	p.lastID++
	id := strconv.FormatInt(p.lastID, 10)
	p.pending[id] = onReply
	p.send(outgoing{ID: jsontext.Value(id), Method: method, Params: params})
}

// Notify sends a notification. Nil params are left out.
func (p *Peer) Notify(method string, params any) {
	p.send(outgoing{Method: method, Params: params})
}

// Reply answers the request with that id.
func (p *Peer) Reply(id jsontext.Value, result any) {
	p.send(outgoing{ID: id, Result: jsonx.Encode(result)})
}

// Fail answers the request with that id with an error.
func (p *Peer) Fail(id jsontext.Value, code int, message string) {
	p.send(outgoing{ID: id, Error: &Error{Code: code, Message: message}})
}

// Refuse answers that the request's method is not known here.
func (p *Peer) Refuse(request Request) {
	p.Fail(request.ID, MethodNotFound, "method not found: "+request.Method)
}

func (p *Peer) send(message outgoing) {
	message.Version = p.Version
	p.Conn.Send(message)
}

// Handle routes one line. One that is not JSON-RPC, or that replies to no open
// call, is stray.
func (p *Peer) Handle(line []byte) {
	var in incoming
	if !in.read(line) {
		p.Conn.Stray(line)
		return
	}
	hasID := len(in.ID) > 0 && in.ID.Kind() != 'n'
	switch {
	case in.Method != "" && hasID:
		p.OnRequest(Request{ID: in.ID, Method: in.Method, Params: in.Params})
	case in.Method != "":
		p.OnNotification(in.Method, in.Params)
	case !p.settle(in):
		p.Conn.Stray(line)
	}
}

// settle hands a reply to its caller, and reports whether in was one.
func (p *Peer) settle(in incoming) bool {
	onReply, open := p.pending[string(in.ID)]
	if !open || in.Result == nil && in.Error == nil {
		return false
	}
	delete(p.pending, string(in.ID))
	if onReply != nil {
		onReply(in.Result, in.Error)
	}
	return true
}
