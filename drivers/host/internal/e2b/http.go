package e2b

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	requestLimit = time.Minute
	// maxReply bounds a reply, and a frame of a stream, in bytes.
	maxReply = 4 << 20

	firstBackOff = 100 * time.Millisecond
	maxBackOff   = 10 * time.Second
	// maxRetries is for faults. A 429 is retried for as long as the caller waits.
	maxRetries = 3
)

func newClient() *http.Client {
	return &http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(),
		// A redirect would take the key or the token along.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// An endpoint is the control plane or a sandbox's daemon. Each has its own secret.
type endpoint struct {
	client *http.Client
	url    string
	header http.Header
	note   func(text string)
}

type request struct {
	method, path string
	header       http.Header
	body         any

	repeatable bool // does no harm if it arrives twice
	finish     bool // is not abandoned once it has been sent
}

// A refusal is a reply other than success.
type refusal struct {
	status  int
	message string
	wait    time.Duration
}

func (r *refusal) Error() string { return fmt.Sprintf("%s (HTTP %d)", r.message, r.status) }

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

func refusalOf(response *http.Response) *refusal {
	var reply struct {
		Message string `json:"message"`
	}
	_ = json.UnmarshalRead(io.LimitReader(response.Body, maxReply), &reply)
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return &refusal{response.StatusCode, cmp.Or(reply.Message, http.StatusText(response.StatusCode)), time.Duration(seconds) * time.Second}
}

// call sends JSON and reads JSON into reply, which may be nil.
func (e endpoint) call(ctx context.Context, r request, reply any) error {
	var body []byte
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return err
		}
	}
	return e.retry(ctx, r.repeatable, func() error {
		attempt := ctx
		if r.finish {
			attempt = context.WithoutCancel(ctx)
		}
		attempt, cancel := context.WithTimeout(attempt, requestLimit)
		defer cancel()
		content, err := e.send(attempt, r, "application/json", body)
		if err != nil {
			return err
		}
		defer content.Close()
		data, err := io.ReadAll(io.LimitReader(content, maxReply))
		if err != nil || reply == nil {
			return err
		}
		return json.Unmarshal(data, reply)
	})
}

func (e endpoint) send(ctx context.Context, r request, contentType string, body []byte) (io.ReadCloser, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, strings.TrimSuffix(e.url, "/")+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(out.Header, e.header)
	maps.Copy(out.Header, r.header)
	out.Header.Set("Content-Type", contentType)
	response, err := e.client.Do(out)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, refusalOf(response)
	}
	return response.Body, nil
}

func (e endpoint) retry(ctx context.Context, repeatable bool, attempt func() error) error {
	backOff, faults, told := firstBackOff, 0, false
	for ctx.Err() == nil {
		err := attempt()
		switch status := statusOf(err); {
		case err == nil:
			return nil
		case status == http.StatusTooManyRequests:
			if !told {
				e.note(fmt.Sprintf("E2B asks us to slow down, so this case waits: %v", err))
			}
			told = true
		case repeatable && faults < maxRetries && (status == 0 || status >= http.StatusBadGateway):
			faults++
		default:
			return err
		}
		// The jitter spreads out cases that were all refused together.
		wait := backOff/2 + rand.N(backOff)
		if r, ok := errors.AsType[*refusal](err); ok {
			wait += r.wait
		}
		if pause(ctx, wait); ctx.Err() != nil {
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		}
		backOff = min(2*backOff, maxBackOff)
	}
	return context.Cause(ctx)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
