package journal

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

var usualBodies = []drivers.Body{
	&drivers.Message{ID: "m", Delta: true, Text: "say \"é\"\n\\"},
	&drivers.ToolCall{ID: "c", Name: "Bash", Action: drivers.Action{Kind: drivers.Run, Command: "ls"}, Input: drivers.JSON(`{"command":"ls"}`)},
	&drivers.ToolCall{Name: "Read", Action: drivers.Action{Kind: drivers.Read, Paths: []string{"a"}}},
	&drivers.ToolResult{ID: "c", Failed: true, DurationMs: 10, Text: "no"},
	&drivers.Spend{Usage: drivers.Usage{Input: 1, CacheRead: 200}, Model: "m"},
}

func emptyLike(body drivers.Body) drivers.Body {
	return reflect.New(reflect.TypeOf(body).Elem()).Interface().(drivers.Body)
}

func TestFastTakesTheUsualBodies(t *testing.T) {
	for _, body := range usualBodies {
		line, written := appendFast(nil, body, nil)
		if read := emptyLike(body); !written || !parsesFast(line, read) || !reflect.DeepEqual(read, body) {
			t.Errorf("%+v became %s, and then %+v", body, line, read)
		}
	}
}

// scatter sets some of the fields, whichever there are: one that is added to a
// body and not to the fastCodec fails the test.
func scatter(t *rapid.T, v reflect.Value) {
	switch {
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			if rapid.Bool().Draw(t, "set") {
				scatter(t, field)
			}
		}
	case v.Type() == reflect.TypeFor[drivers.JSON]():
		v.SetBytes([]byte(rapid.SampledFrom([]string{"", "null", `{"a":["é \\u\n"]}`, `["\/"]`, "{ \"a\":\n[1.0, \"\\u00e9<\xff\"], \"a\":2}", "{", "1 2"}).Draw(t, "JSON")))
	case v.Kind() == reflect.String:
		v.SetString(rapid.String().Draw(t, "text") + rapid.SampledFrom([]string{"", `"`, `\`, "\xff", "\u2028<", "\x1b\x00\x7f\b\f"}).Draw(t, "end"))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(rapid.Int64().Draw(t, "number"))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case v.Kind() == reflect.Slice:
		n := rapid.IntRange(0, 2).Draw(t, "length")
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	default:
		t.Fatalf("teach this test to make a %s", v.Type())
	}
}

func TestFastWritesWhatTheLibraryWould(t *testing.T) {
	for _, like := range usualBodies {
		rapid.Check(t, func(t *rapid.T) {
			body := emptyLike(like)
			scatter(t, reflect.ValueOf(body).Elem())
			want, err := json.Marshal(body, jsonx.Lenient)
			if got, ok := appendFast(nil, body, nil); ok && (err != nil || string(got) != string(want)) {
				t.Fatalf("wrote %s, and the library %s (%v)", got, want, err)
			}
			readsAsTheLibrary(t, want)
		})
	}
}

func FuzzFast(f *testing.F) {
	for _, body := range usualBodies {
		line, _ := appendFast(nil, body, nil)
		f.Add(line)
	}
	for _, odd := range []string{`{"id":"c","durationMs":01}`, `{"text":"\ud83d"}`, `{"input":1,"x":2}`, `{"input":null}`, `{,"text":""}`, `{"text":"\"}`} {
		f.Add([]byte(odd))
	}
	f.Fuzz(func(t *testing.T, data []byte) { readsAsTheLibrary(t, data) })
}

func readsAsTheLibrary(t rapid.TB, data []byte) {
	for _, like := range usualBodies {
		got, want := emptyLike(like), emptyLike(like)
		if err := json.Unmarshal(data, want, jsonx.Lenient); parsesFast(data, got) && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("read %q as %+v, and the library as %+v (%v)", data, got, want, err)
		}
	}
}

func parsesFast(data []byte, body drivers.Body) bool {
	_, ok := parseFast(data, body, false)
	return ok
}

// Node writes half a pair where it has cut an emoji, and jq stops at such a line.
func TestQuotedTextIsStoredAsStrictJSON(t *testing.T) {
	for _, quoted := range []string{`"cut \ud83d"`, `"\u00e9\uD83D"`, `"\ude00 cut"`, `"\ud83d\ude00"`, "\"bad \xff\"", `"\\u"`} {
		record := Record{Body: &drivers.Message{}, Quoted: drivers.JSON(quoted)}
		record.Prepare()
		if body, _ := appendBody(nil, &record); !drivers.JSON(body).IsValid() {
			t.Errorf("%q is stored as %q", quoted, body)
		}
	}
}

// However an agent spells a string, it reads back as the library would read it.
func TestQuotedTextIsReadAndFoundAsAnyOther(t *testing.T) {
	texts := []string{`""`, `"plain"`, `"a\"b\\"`, `"\u00e9\n設"`, `"a\/b"`, `"half \ud83d"`, "\"bad \xff\"", `"` + strings.Repeat("x", largeText) + `"`}
	for _, quoted := range texts {
		var want string
		if err := json.Unmarshal([]byte(quoted), &want, jsonx.Lenient); err != nil {
			t.Fatal(err)
		}
		w := Create(t.TempDir())
		for _, body := range []drivers.Body{&drivers.Message{}, &drivers.ToolResult{ID: "c"}} {
			record := Record{Body: body, Quoted: drivers.JSON(quoted)}
			record.Prepare()
			w.Append(&record)
		}
		var got []string
		for record := range w.From(0) {
			got = append(got, *textOf(record.Body))
		}
		for record := range w.Skim(0) {
			record.Unquote()
			got = append(got, *textOf(record.Body))
		}
		for record := range w.Search(t.Context(), want, math.MaxInt64) {
			got = append(got, *textOf(record.Body))
		}
		if w.Close(); !slices.Equal(got, slices.Repeat([]string{want}, 6)) {
			t.Errorf("read, skimmed and found %.20q, want %.20q twice each", got, want)
		}
	}
}
