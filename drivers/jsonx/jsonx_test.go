package jsonx_test

import (
	"bytes"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/jsonx"
)

type event struct {
	Text  string `json:"text"`
	Inner struct {
		N int `json:"n"`
	} `json:"inner,omitzero"`
}

func nested(depth int) string {
	return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func TestDecode(t *testing.T) {
	for name, test := range map[string]struct{ data, text, lenient, strict string }{
		"unknown names":       {data: `{"text":"a","more":1}`, text: "a"},
		"letter case":         {data: `{"Text":"a"}`},
		"invalid UTF-8":       {data: "{\"text\":\"a\xff\"}", text: "a\uFFFD"},
		"half an emoji":       {data: `{"text":"a\ud83d"}`, text: "a\uFFFD"},
		"a repeated name":     {data: `{"text":"a","text":"b"}`, text: "b", strict: "duplicate"},
		"one that is skipped": {data: `{"more":[{"x":1,"\u0078":2}]}`, strict: "duplicate"},
		"a wrong type":        {data: `{"inner":{"n":"1"}}`, lenient: "inner/n has the wrong type", strict: "inner/n has the wrong type"},
		"cut short":           {data: `{"text":`, lenient: "bad JSON at byte 8", strict: "bad JSON at byte 8"},
		"100,000 deep":        {data: nested(100_000), lenient: "exceeded max depth", strict: "exceeded max depth"},
	} {
		t.Run(name, func(t *testing.T) {
			var e event
			wantError(t, jsonx.Decode([]byte(test.data), &e), test.lenient)
			wantError(t, jsonx.DecodeStrict([]byte(test.data), new(event)), test.strict)
			if e.Text != test.text {
				t.Errorf("text is %q, want %q", e.Text, test.text)
			}
		})
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	var got string
	if err != nil {
		got = jsonx.Explain(err)
	}
	if !strings.Contains(got, want) || (got == "") != (want == "") || len(got) > 100 {
		t.Errorf("the error is %.200q, want %q", got, want)
	}
}

func TestEncodeWritesOneLine(t *testing.T) {
	got := jsonx.Encode(map[string]any{"b": jsontext.Value("[\n1 ]"), "a": "x\r\n\xff"})
	if want := "{\"a\":\"x\\r\\n\uFFFD\",\"b\":[1]}"; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestText(t *testing.T) {
	for value, want := range map[string]string{
		``: "", `null`: "", `"a\nb"`: "a\nb", `12`: "12", `{"a":1}`: `{"a":1}`,
		`{"cl\u00e9": ["a\/b", "\u003c\ud83d\ude00\u0022", 1.0]}`: `{"clé": ["a/b", "<😀\"", 1.0]}`,
		`["\\u00e9 \u001b\n"]`: `["\\u00e9 \u001b\n"]`,
		`["\u00e9", "cut \u00`: `["é", "cut \u00`,
	} {
		if got := jsonx.Text(jsontext.Value(value)); got != want {
			t.Errorf("Text(%s) is %q, want %q", value, got, want)
		}
	}
}

func TestMembersStopsAtTheLibrarysDepth(t *testing.T) {
	for _, depth := range []int{10_000, 10_001, 100_000} {
		agreeWithLibrary(t, []byte(nested(depth)))
		agreeWithLibrary(t, []byte(strings.Repeat(`{"a":`, depth)+"1"+strings.Repeat("}", depth)))
	}
}

const everyForm = ` { "a\u0062" : [ 1 , -0.5e+10, 2E-1, true, false, null, [], {} ], "s":"é\"\\\/\b\f\n\r\t", "u":"\ud83d\ude00", "o":{"x":0}, "u":"\ud83d" } `

func TestMembersWithEachByteDamaged(t *testing.T) {
	for i := range len(everyForm) {
		agreeWithLibrary(t, []byte(everyForm[:i]))
		agreeWithLibrary(t, []byte(everyForm[:i]+everyForm[i+1:]))
		for c := range 256 {
			damaged := []byte(everyForm)
			damaged[i] = byte(c)
			agreeWithLibrary(t, damaged)
		}
	}
}

func FuzzMembers(f *testing.F) {
	for _, seed := range []string{everyForm, `{}`, `null`, `[]`, `{}{}`, `{"a":1,}`, `{"a":01}`, "{\"\xff\":\"\xe2\x82\"}", `{"a":"\ud83d\ud83dx\udc00"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(agreeWithLibrary)
}

// walk reads every value with the method for its type.
func walk(s *jsonx.Scanner) any {
	switch {
	case s.Is('{'):
		object := map[string]any{}
		s.Object(func(name []byte) { object[string(bytes.Runes(name))] = walk(s) })
		return object
	case s.Is('['):
		list := []any{}
		s.Array(func() { list = append(list, walk(s)) })
		return list
	case s.Is('"'):
		return s.Text()
	}
	return s.Bool()
}

func TestScannerReadsWhatIsAskedFor(t *testing.T) {
	const data = ` {"a": [1, "x\n", {"\u0062": true}], "c": {}, "n": 12} `
	want := map[string]any{"a": []any{false, "x\n", map[string]any{"b": true}}, "c": map[string]any{}, "n": false}
	var got any
	if !jsonx.Scan([]byte(data), func(s *jsonx.Scanner) { got = walk(s) }) || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	var sum int64
	if !jsonx.Scan([]byte(data), func(s *jsonx.Scanner) { s.Object(func([]byte) { sum += s.Int() }) }) || sum != 12 {
		t.Errorf("the numbers add up to %d, want other values to read as zero", sum)
	}
}

func agreeWithLibrary(t *testing.T, data []byte) {
	if ok := jsonx.Scan(data, func(s *jsonx.Scanner) { walk(s) }); ok != (jsonx.Decode(data, new(jsontext.Value)) == nil) {
		t.Fatalf("Scan(%.200q) is %t", data, ok)
	}
	if ok := jsonx.Valid(data); ok != (jsonx.Decode(data, new(jsontext.Value)) == nil) {
		t.Fatalf("Valid(%.200q) is %t", data, ok)
	}
	if jsonx.IsCompact(data) && !bytes.Equal(jsonx.Encode(jsontext.Value(data)), data) {
		t.Fatalf("%.200q is taken for compact", data)
	}
	var want map[string]jsontext.Value
	valid := jsonx.Decode(data, &want) == nil && want != nil
	got := map[string]jsontext.Value{}
	collect := func(name []byte, value jsontext.Value) { got[string(bytes.Runes(name))] = value }
	if ok := jsonx.Members(data, collect); ok != valid {
		t.Fatalf("Members(%.200q) is %t", data, ok)
	}
	if valid && !maps.EqualFunc(got, want, func(a, b jsontext.Value) bool { return bytes.Equal(a, b) }) {
		t.Fatalf("the members of %q are %q, want %q", data, got, want)
	}
	for _, value := range got {
		var text string
		_ = jsonx.Decode(value, &text)
		if jsonx.String(value) != text {
			t.Fatalf("String(%q) is %q, want %q", value, jsonx.String(value), text)
		}
	}
}
