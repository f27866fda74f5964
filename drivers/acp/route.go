package acp

import (
	"bytes"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

var (
	errNoCall    = errors.New("its call is no object")
	errNoOptions = errors.New("it offers no options")
)

// handle takes one line of the agent's output.
func (s *session) handle(line []byte) { s.receive(line, false, s.route) }

func (s *session) handleClipped(line []byte) { s.receive(line, true, s.route) }

// receive has route translate a message, without its secrets and under the lock.
func (s *session) receive(line []byte, clipped bool, route func(line []byte)) {
	s.react(func() {
		s.clipped = clipped
		route(s.sink.Line(line))
		s.clipped = false
	})
}

func (s *session) route(line []byte) {
	if u := new(update); u.read(line) {
		s.routeUpdate(u)
	} else {
		s.peer.Handle(line)
	}
}

func (s *session) routeNotification(method string, params drivers.JSON) {
	if method != "$/cancel_request" {
		s.dialect.onNotification(method, params)
		return
	}
	if id := member(params, "requestId"); id != nil {
		s.cancelPrompts(func(p *prompt) bool { return bytes.Equal(p.requestID, id) })
	}
}

func (s *session) routeRequest(request rpc.Request) {
	switch request.Method {
	case "session/request_permission":
		s.onPermissionRequest(request)
	case "elicitation/create":
		s.onElicitation(request)
	default:
		s.dialect.onRequest(request)
	}
}

// reportUnknown shows the first message of a kind that has no translation. The
// rest, of which there may be thousands, are only in the wire log.
func (s *session) reportUnknown(name string, payload drivers.JSON) {
	if s.unknown[name] {
		s.emit(drivers.Main, &drivers.Alive{})
		return
	}
	s.unknown[name] = true
	s.emit(drivers.Main, &drivers.Unknown{Name: name, Payload: payload.Clone()})
}

// read decodes an event. One that does not fit is shown as it stands.
func (s *session) read(name string, data drivers.JSON, v any) bool {
	if jsonx.Decode(data, v) != nil {
		s.emit(drivers.Main, &drivers.Unknown{Name: name, Payload: data})
		return false
	}
	return true
}

// readRequest decodes a request, or refuses it and says so.
func (s *session) readRequest(request rpc.Request, v any) bool {
	err := jsonx.DecodeStrict(request.Params, v)
	if err != nil {
		s.refuse(request, err)
	}
	return err == nil
}

func (s *session) refuse(request rpc.Request, cause error) {
	s.peer.Fail(request.ID, rpc.InvalidParams, cause.Error())
	s.warn(drivers.Main, "refused a request that could not be read (%s): %v", request.Method, cause)
}
