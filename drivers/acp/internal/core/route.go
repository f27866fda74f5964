package core

import (
	"bytes"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

var (
	errNoCall    = errors.New("its call is no object")
	errNoOptions = errors.New("it offers no options")
)

// Handle takes one line of the agent's output.
func (s *Session) Handle(line []byte) { s.Receive(line, false, s.route) }

func (s *Session) HandleClipped(line []byte) { s.Receive(line, true, s.route) }

// Receive has route translate a message, without its secrets and under the lock.
func (s *Session) Receive(line []byte, clipped bool, route func(line []byte)) {
	s.OnAgentEvent(func() {
		s.clipped = clipped
		route(s.Sink.Line(line))
		s.clipped = false
	})
}

func (s *Session) route(line []byte) {
	if u := &s.incoming; u.read(line) {
		s.routeUpdate(u)
	} else {
		s.Peer.Handle(line)
	}
}

func (s *Session) routeNotification(method string, params drivers.JSON) {
	if method != "$/cancel_request" {
		s.Dialect.OnNotification(method, params)
		return
	}
	if id := jsonx.Member(params, "requestId"); id != nil {
		s.cancelPrompts(func(p *Prompt) bool { return bytes.Equal(p.requestID, id) })
	}
}

func (s *Session) routeRequest(request rpc.Request) {
	switch request.Method {
	case "session/request_permission":
		s.onPermissionRequest(request)
	case "elicitation/create":
		s.onElicitation(request)
	default:
		s.Dialect.OnRequest(request)
	}
}

// ReportUnknown shows the first message of a kind that has no translation. The
// rest, of which there may be thousands, are only in the wire log.
func (s *Session) ReportUnknown(name string, payload drivers.JSON) {
	if s.unknown[name] {
		s.Emit(drivers.Main, &drivers.Alive{})
		return
	}
	s.unknown[name] = true
	s.Emit(drivers.Main, &drivers.Unknown{Name: name, Payload: payload.Clone()})
}

// Read decodes an event. One that does not fit is shown as it stands.
func (s *Session) Read(name string, data drivers.JSON, v any) bool {
	if jsonx.Decode(data, v) != nil {
		s.Emit(drivers.Main, &drivers.Unknown{Name: name, Payload: data})
		return false
	}
	return true
}

// ReadRequest decodes a request, or refuses it and says so.
func (s *Session) ReadRequest(request rpc.Request, v any) bool {
	err := jsonx.DecodeStrict(request.Params, v)
	if err != nil {
		s.Refuse(request, err)
	}
	return err == nil
}

func (s *Session) Refuse(request rpc.Request, cause error) {
	s.Peer.Fail(request.ID, rpc.InvalidParams, cause.Error())
	s.Warn(drivers.Main, "refused a request that could not be read (%s): %v", request.Method, cause)
}
