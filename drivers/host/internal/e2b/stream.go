package e2b

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
)

// lastFrame is the flag of the frame that ends a Connect stream.
const lastFrame = 2

// An event is one message of a process's stream. A keep-alive has no field set.
type event struct {
	Start *struct {
		PID int `json:"pid"`
	} `json:"start"`
	Data struct {
		Stdout []byte `json:"stdout"`
		Stderr []byte `json:"stderr"`
	} `json:"data"`
	End *struct {
		ExitCode int    `json:"exitCode"`
		Status   string `json:"status"`
	} `json:"end"`
}

func frame(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

// readEvent reads a frame. The end of the stream is an error, since the caller
// stops at the end of the process.
func readEvent(stream io.Reader) (event, error) {
	var head [5]byte
	if _, err := io.ReadFull(stream, head[:]); err != nil {
		return event{}, err
	}
	size := binary.BigEndian.Uint32(head[1:])
	if size > maxReply {
		return event{}, fmt.Errorf("a frame of %d bytes is past the limit of %d MiB", size, maxReply>>20)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(stream, data); err != nil {
		return event{}, err
	}
	var message struct {
		Event event `json:"event"`
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	switch err := json.Unmarshal(data, &message); {
	case err != nil:
		return event{}, err
	case message.Error.Message != "":
		return event{}, errors.New(message.Error.Message)
	case head[0]&lastFrame != 0:
		return event{}, io.ErrUnexpectedEOF
	}
	return message.Event, nil
}
