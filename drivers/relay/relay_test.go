package relay

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const key = "dummy-key-7f3a"

func start(t *testing.T, upstream string) (*relay, *drivertest.Sink) {
	sink := &drivertest.Sink{}
	relay, err := listen(upstream, sink)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		relay.Close()
		if strings.Contains(sink.String(), key) || len(sink.Traffic()) > 0 {
			t.Errorf("the key or the traffic was kept:\n%s", sink)
		}
	})
	return relay, sink
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func post(t *testing.T, url, body string) *http.Response {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"?key="+key, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Accept-Encoding", "br, gzip, zstd")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func fetch(t *testing.T, url, body string) (status int, content []byte) {
	reply := post(t, url, body)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply.StatusCode, content
}

func TestCountsWhatWasBilled(t *testing.T) {
	for _, path := range []string{"/messages", "/responses", "/chat/completions"} {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprint(path, " stream=", stream), func(t *testing.T) {
				model := drivertest.NewModel(t, drivertest.Script{"@@main": {{
					Toolless: true, Thinking: "Let me see.", Text: "Two words.",
					Usage: drivers.Usage{Input: 1000, Output: 200, CacheRead: 30, CacheCreation: 4},
				}}})
				relay, sink := start(t, model.URL+"/v1")
				fetch(t, relay.URL()+path, fmt.Sprintf(`{"model":"m","stream":%t,"messages":[{"role":"user","content":"@@main"}]}`, stream))
				want := drivers.Spend{Usage: model.Billed(), Model: "m", Relayed: true}
				if spends := drivertest.Of[*drivers.Spend](sink, drivers.Main); len(sink.Events()) != 1 || *spends[0] != want || want.Usage.Input != 1000 {
					t.Errorf("want %+v alone, got:\n%s", want, sink)
				}
			})
		}
	}
}

// The upstream sends each piece only once the last has been read, and never
// ends: a relay that held anything back, bytes or usage, would not get through.
func TestPassesEachPieceAsItComes(t *testing.T) {
	plain := [][]byte{[]byte("data: {\"usage\":{\"prompt_tokens\":7}}\n"), []byte("\ndata: [DONE]\n\n")}
	var zipped [][]byte
	var buffer bytes.Buffer
	zipper := gzip.NewWriter(&buffer)
	for _, piece := range plain {
		_, _ = zipper.Write(piece)
		_ = zipper.Flush()
		zipped = append(zipped, bytes.Clone(buffer.Next(buffer.Len())))
	}

	for encoding, pieces := range map[string][][]byte{"identity": plain, "gzip": zipped} {
		t.Run(encoding, func(t *testing.T) {
			next := make(chan struct{}, 1)
			relay, sink := start(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				got := fmt.Sprintf("%s %s %s %s", r.URL, r.Header.Get("Authorization"), r.Header.Get("Accept-Encoding"), body)
				if want := "/v1/chat/completions?key=" + key + " Bearer " + key + " gzip { }"; got != want {
					t.Errorf("the upstream got %q, want %q", got, want)
				}
				w.Header()["Content-Type"], w.Header()["Content-Encoding"] = nil, []string{encoding}
				for _, piece := range pieces {
					_, _ = w.Write(piece)
					_ = http.NewResponseController(w).Flush()
					<-next
				}
				<-r.Context().Done()
			})+"/v1")

			reply := post(t, relay.URL()+"/chat/completions", "{ }")
			defer reply.Body.Close()
			for _, piece := range pieces {
				got := make([]byte, len(piece))
				if _, err := io.ReadFull(reply.Body, got); err != nil || !bytes.Equal(got, piece) {
					t.Errorf("got %q, %v, want %q", got, err, piece)
				}
				next <- struct{}{}
			}
			if spends := drivertest.All[*drivers.Spend](sink); len(spends) != 1 || spends[0].Usage.Input != 7 {
				t.Errorf("got:\n%s", sink)
			}
			if guessed := reply.Header.Get("Content-Type"); guessed != "" {
				t.Errorf("the reply gained the type %q", guessed)
			}
			relay.Close()
			if _, err := io.ReadAll(reply.Body); err == nil {
				t.Error("a stream that was cut off looks complete")
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		status       int
		header       http.Header
		body, want   string
		timesOverTwo int
	}{
		{429, http.Header{"Retry-After": {"7"}}, "", "rate limited, retry in 7 s", 2},
		{402, nil, `{"error":"` + key + ` has no credit"}`, "out of quota", 2},
		{200, nil, `{"choices":[]}`, "did not state its usage", 1},
		{200, nil, `{"choices":`, "damaged", 1},
		{200, http.Header{"Content-Encoding": {"br"}}, "?", "other than gzip", 1},
		{500, nil, `{"usage":{"input_tokens":1}}`, "", 0},
	} {
		relay, sink := start(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for name, values := range c.header {
				w.Header()[name] = values
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		for range 2 {
			if status, body := fetch(t, relay.URL()+"/messages", "{}"); status != c.status || string(body) != c.body {
				t.Errorf("%+v: passed on as %d %q", c, status, body)
			}
		}
		relay.Close()
		if len(sink.Events()) != c.timesOverTwo || c.want != "" && strings.Count(sink.String(), c.want) != c.timesOverTwo {
			t.Errorf("%+v: got:\n%s", c, sink)
		}
	}
}

func TestUpstreamThatHangsUp(t *testing.T) {
	relay, sink := start(t, serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	if status, _ := fetch(t, relay.URL()+"/messages", "{}"); status != http.StatusBadGateway || !strings.Contains(sink.String(), "cannot reach its upstream") {
		t.Errorf("got %d and:\n%s", status, sink)
	}
}

func TestOnlyReachesItsUpstream(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another server was reached") })
	relay, _ := start(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other, http.StatusTemporaryRedirect)
	}))
	reply := httptest.NewRecorder()
	relay.serve(reply, httptest.NewRequest(http.MethodGet, other+"/models", nil))
	if reply.Code != http.StatusTemporaryRedirect {
		t.Errorf("got %d, want the upstream's own redirect", reply.Code)
	}
}
