package drivertest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

const tools = `"tools":[{},{}]`

func post(t *testing.T, url, body string) (status int, text string) {
	reply, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Error(err)
	}
	return reply.StatusCode, string(data)
}

func TestModelFindsItsPlace(t *testing.T) {
	const user, model = `{"role":"user","content":"go @@main"}`, `{"role":"assistant"}`
	for _, c := range []struct {
		name, path, body, want string
		billed                 int64
	}{
		{"first turn", "/v1/messages", `"messages":[` + user + `],` + tools, "one", 1},
		{"a result that quotes a marker", "/v1/messages", `"messages":[` + user + `,` + model + `,{"role":"user","content":[{"type":"tool_result","content":"@@child"}]}],` + tools, "two", 2},
		{"a forked child", "/chat/completions", `"messages":[` + user + `,` + model + `,{"role":"user","content":[{"text":"@@child"}]}],` + tools, "three", 3},
		{"one reply of several items", "/responses", `"input":[` + user + `,{"type":"reasoning"},{"type":"function_call"},{"type":"function_call_output"}]`, "two", 2},
		{"plain input", "/responses", `"input":"@@child"`, "three", 3},
		{"gemini", "/models/m:streamGenerateContent", `"contents":[{"role":"user","parts":[{"text":"@@main"}]}],"tools":[{"functionDeclarations":[{},{}]}]`, "one", 1},
		{"a side request", "/chat/completions", `"messages":[` + user + `]`, "ok", 0},
		{"past the end", "/chat/completions", `"messages":[` + user + `,` + model + `,{},` + model + `],` + tools, "ok", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := drivertest.NewModel(t, drivertest.Script{
				"@@main":  {{Text: "one", Usage: drivers.Usage{Input: 1}}, {Text: "two", Usage: drivers.Usage{Input: 2}}},
				"@@child": {{Text: "three", Usage: drivers.Usage{Input: 3}}},
			})
			if _, got := post(t, m.URL+c.path, "{"+c.body+"}"); !strings.Contains(got, `"`+c.want+`"`) || m.Billed().Total() != c.billed {
				t.Errorf("got %s for %+v, want %q for %d", got, m.Billed(), c.want, c.billed)
			}
		})
	}
}

func TestModelHoldsRefusesAndComputes(t *testing.T) {
	release := make(chan struct{})
	m := drivertest.NewModel(t, drivertest.Script{"@@main": {{
		Hold: release, Status: http.StatusTooManyRequests, Refusals: 1, Usage: drivers.Usage{Output: 7},
		Tools: []drivertest.Tool{{Name: "wait", Compute: func(r drivertest.Request) any { return r.Find(`child-(\d)`) }}},
	}}})
	const body = `{"messages":[{"role":"user","content":"@@main child-4 child-2 child-4"}],` + tools + `}`

	first := make(chan int, 1)
	go func() {
		status, _ := post(t, m.URL+"/messages", body)
		first <- status
	}()
	new(drivertest.Sink).Until(t, "the request", func() bool { return m.Heard("child-2") })
	if len(first) > 0 {
		t.Error("a held turn was answered")
	}
	close(release)
	if status := <-first; status != http.StatusTooManyRequests || m.Billed().Total() != 0 {
		t.Errorf("got %d for %+v, want a free refusal", status, m.Billed())
	}
	if _, got := post(t, m.URL+"/messages", body); !strings.Contains(got, `"input":["4","2"]`) || m.Billed("@@main").Output != 7 {
		t.Errorf("got %s for %+v", got, m.Billed())
	}
}
