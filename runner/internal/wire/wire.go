// Package wire is the protocol between an engine and its clients: lines of JSON,
// first a greeting from the engine, then requests one way and updates the other.
//
// The greeting, the request's envelope and the Shutdown command never change, so
// that a client of any version can tell that it differs, and still stop the run.
package wire

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/api"
)

// Version rises with any change that the other end could misread.
const Version = 1

// RequestLimit bounds a line from a client, in bytes. ReadLimit bounds a [Read].
const (
	RequestLimit = 16 << 20
	ReadLimit    = 1 << 20
)

// A Greeting is the engine's first line.
type Greeting struct {
	Version int    `json:"version"`
	Fanloft string `json:"fanloft,omitempty"`
	Run     string `json:"run,omitempty"`
	Dir     string `json:"dir,omitempty"`
	// Error says why an engine that was just started cannot go on. Live is set if
	// that is because another has the run.
	Error string `json:"error,omitempty"`
	Live  bool   `json:"live,omitzero"`
}

// A Request has a Command, a Read or Watch.
type Request struct {
	Version int `json:"version"`
	ID      int `json:"id"`
	// Command is the name of a type of [api.Commands], and Args its value.
	Command string         `json:"command,omitempty"`
	Args    jsontext.Value `json:"args,omitzero"`
	Read    *Read          `json:"read,omitempty"`
	// Watch asks for the summary, now and whenever it changes.
	Watch bool `json:"watch,omitzero"`
}

// A Read asks for a part of the journal, which after a failure of the disk only
// the engine has.
type Read struct {
	Offset int64 `json:"offset"`
	Size   int   `json:"size"`
}

// An Update is a line from the engine.
type Update struct {
	// Summary holds only the prompts that are new to this connection, since they
	// can be large. Open has the numbers of all, in order.
	Summary *api.Summary `json:"summary,omitempty"`
	Open    []int        `json:"open,omitempty"`

	// ID is that of the request which this answers.
	ID     int        `json:"id,omitzero"`
	Result api.Result `json:"result,omitzero"`
	Data   []byte     `json:"data,omitempty"`
	Error  string     `json:"error,omitempty"`
	// Settled and Closing mark an Error as [api.ErrSettled] or [api.ErrClosing].
	Settled bool `json:"settled,omitzero"`
	Closing bool `json:"closing,omitzero"`

	// End is the last line of an engine that ends in good order. Requests that it
	// has not answered by then were not carried out.
	End *api.Ending `json:"end,omitempty"`
}

// Write sends one line.
func Write(w io.Writer, message any) error {
	line, err := json.Marshal(message, jsonx.Lenient)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

// A Reader reads lines of a bounded length.
type Reader struct{ lines *bufio.Scanner }

// NewReader refuses lines of more than limit bytes.
func NewReader(r io.Reader, limit int) Reader {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, limit)
	return Reader{lines}
}

// Read decodes the next line.
func (r Reader) Read(message any) error {
	if !r.lines.Scan() {
		return cmp.Or(r.lines.Err(), io.EOF)
	}
	return jsonx.Decode(r.lines.Bytes(), message)
}

// RequestFor wraps a command.
func RequestFor(command api.Command) (Request, error) {
	args, err := json.Marshal(command, jsonx.Lenient)
	if len(args) > RequestLimit-1<<10 {
		err = fmt.Errorf("that is more than the %d MiB that a run takes at once", RequestLimit>>20)
	}
	return Request{Command: reflect.TypeOf(command).Name(), Args: args}, err
}

// CommandOf is the reverse of [RequestFor].
func CommandOf(request Request) (api.Command, error) {
	for _, command := range api.Commands {
		if kind := reflect.TypeOf(command); kind.Name() == request.Command {
			value := reflect.New(kind)
			err := jsonx.Decode(request.Args, value.Interface())
			return value.Elem().Interface().(api.Command), err
		}
	}
	return nil, fmt.Errorf("this run's engine does not know the command %q", request.Command)
}

// Mismatch explains that the two ends have different versions.
func Mismatch(engine string) error {
	return fmt.Errorf("this run's engine is another version of fanloft (%s); use that one to answer, or end the run with fanloft stop", engine)
}
