package rpc

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/jsonx"
)

// transcript lists, in order, all that a peer sends and hands on.
type transcript []string

func (t *transcript) add(format string, args ...any) { *t = append(*t, fmt.Sprintf(format, args...)) }
func (t *transcript) Send(message any)               { t.add("sent %s", jsonx.Encode(message)) }
func (t *transcript) Stray(line []byte)              { t.add("stray %s", line) }

// calling returns a peer that refuses every request and awaits reply 1.
func calling() (*Peer, *transcript) {
	seen := &transcript{}
	peer := &Peer{Conn: seen}
	peer.OnNotification = func(method string, params jsontext.Value) { seen.add("told %s %s", method, params) }
	peer.OnRequest = peer.Refuse
	peer.Call("start", nil, func(result jsontext.Value, err *Error) {
		if err != nil {
			seen.add("failed %d %v", err.Code, err)
		} else {
			seen.add("got %s", result)
		}
	})
	*seen = nil
	return peer, seen
}

var routes = []struct{ line, want string }{
	{`{"id":1,"result":{"a":1}}`, `got {"a":1}`},
	{`{"jsonrpc":"2.0","id":1,"result":null}`, `got null`},
	{`{"id":1,"error":{"code":-1,"message":"no"}}`, `failed -1 no`},
	{`{"id":1,"error":{"code":-1,"message":"no","data":null}}`, `failed -1 no`},
	{`{"id":1,"error":{"code":-1,"message":"no","data":"log in"}}`, `failed -1 no: log in`},
	{`{"id":1,"error":{"code":-1,"message":"no","data":{"details":"log in"}}}`, `failed -1 no: log in`},
	{`{"id":1,"error":{"code":-1,"message":"no","data":{"message":"no key"}}}`, `failed -1 no key`},
	{`{"id":1,"error":{"code":-1,"message":"no","data":{"status":401}}}`, `failed -1 no: {"status":401}`},
	{`{"method":"tick","params":[1]}`, `told tick [1]`},
	{`{"id":null,"method":"tick","params":{}}`, `told tick {}`},
	{`{"id":0,"method":"x"}`, `sent {"id":0,"error":{"code":-32601,"message":"method not found: x"}}`},
	{`{"id":1,"method":"x"}`, `sent {"id":1,"error":{"code":-32601,"message":"method not found: x"}}`},
	{`{"id":"","method":"x"}`, `sent {"id":"","error":{"code":-32601,"message":"method not found: x"}}`},
	{`{"id":2,"result":{}}`, `stray {"id":2,"result":{}}`},
	{`{"id":1,"level":"info"}`, `stray {"id":1,"level":"info"}`},
	{`Loading...`, `stray Loading...`},
}

func TestHandleRoutesALine(t *testing.T) {
	for _, route := range routes {
		peer, seen := calling()
		peer.Handle([]byte(route.line))
		if !slices.Equal(*seen, transcript{route.want}) {
			t.Errorf("%s gave %q, want %q", route.line, *seen, route.want)
		}
	}
}

func TestACallIsSettledOnce(t *testing.T) {
	peer, seen := calling()
	peer.Handle([]byte(`{"id":1,"result":1}`))
	peer.Handle([]byte(`{"id":1,"result":2}`))
	if want := (transcript{`got 1`, `stray {"id":1,"result":2}`}); !slices.Equal(*seen, want) {
		t.Errorf("got %q, want %q", *seen, want)
	}
}

func TestWhatIsSent(t *testing.T) {
	seen := &transcript{}
	peer := &Peer{Conn: seen, Version: "2.0"}
	peer.Call("a", struct{}{}, nil)
	peer.Handle([]byte(`{"id":1,"result":{}}`))
	peer.Notify("b", nil)
	peer.Reply(jsontext.Value(`0`), nil)
	want := transcript{
		`sent {"jsonrpc":"2.0","id":1,"method":"a","params":{}}`,
		`sent {"jsonrpc":"2.0","method":"b"}`,
		`sent {"jsonrpc":"2.0","id":0,"result":null}`,
	}
	if !slices.Equal(*seen, want) {
		t.Errorf("got %q, want %q", *seen, want)
	}
}

func FuzzEveryLineHasOneOutcome(f *testing.F) {
	for _, route := range routes {
		f.Add([]byte(route.line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		peer, seen := calling()
		peer.Handle(line)
		if len(*seen) != 1 {
			t.Errorf("outcomes: %q", *seen)
		}
	})
}
