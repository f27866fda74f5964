package demo

import (
	"bufio"
	"io"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
)

// An object is a piece of lux-jsonl, written as docs/protocol.md shows it.
type object = map[string]any

// A reply is the answer to an interrupt. The zero reply denies.
type reply struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Text   string `json:"text"`
	Reason string `json:"reason"`
	Input  struct {
		Command string `json:"command"`
	} `json:"input"`
}

// A wire is the connection to fanloft, which all actors of a story share.
type wire struct {
	mu      sync.Mutex
	out     io.Writer
	lastID  int
	waiting map[string]chan reply
	// hungUp is closed once no more replies can come.
	hungUp chan struct{}
}

func connect(in io.Reader, out io.Writer) *wire {
	w := &wire{out: out, waiting: map[string]chan reply{}, hungUp: make(chan struct{})}
	go w.listen(bufio.NewReader(in))
	return w
}

func (w *wire) listen(in *bufio.Reader) {
	defer close(w.hungUp)
	for {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		var r reply
		if json.Unmarshal(line, &r) != nil {
			continue
		}
		w.mu.Lock()
		if asker, ok := w.waiting[r.ID]; ok {
			asker <- r
			delete(w.waiting, r.ID)
		}
		w.mu.Unlock()
	}
}

func (w *wire) newID() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastID++
	return strconv.Itoa(w.lastID)
}

// send has nobody to tell of a failure: that means that fanloft is gone.
func (w *wire) send(message object) {
	line, _ := json.Marshal(message, json.Deterministic(true))
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.out.Write(append(line, '\n'))
}

// interrupt sends a prompt and waits for its reply.
func (w *wire) interrupt(message object) reply {
	id, answer := w.newID(), make(chan reply, 1)
	w.mu.Lock()
	w.waiting[id] = answer
	w.mu.Unlock()

	message["type"], message["id"] = "interrupt", id
	w.send(message)
	select {
	case r := <-answer:
		return r
	case <-w.hungUp:
		return reply{}
	}
}
