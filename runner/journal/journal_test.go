package journal

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
)

func create(t testing.TB, bodies ...drivers.Body) (w *Writer, dir string, records []Record) {
	dir = t.TempDir()
	w = Create(dir)
	t.Cleanup(w.Close)
	for i, body := range bodies {
		record := Record{At: time.Duration(i) * time.Second, Case: 1, Body: body}
		w.Append(&record)
		records = append(records, record)
	}
	return w, dir, records
}

func says(texts ...string) (bodies []drivers.Body) {
	for _, text := range texts {
		bodies = append(bodies, &drivers.Message{Text: text})
	}
	return bodies
}

func encoded(t testing.TB, bodies ...drivers.Body) string {
	w, dir, _ := create(t, bodies...)
	w.Close()
	data, err := os.ReadFile(filepath.Join(dir, journalName))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func open(t *testing.T, dir string) *File {
	t.Helper()
	file, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(file.Close)
	return file
}

func folderWith(t *testing.T, content string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, journalName), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

// outline gives the text of each message, and the kind of anything else.
func outline(r Reader) string {
	var words []string
	for record := range r.From(0) {
		if message, ok := record.Body.(*drivers.Message); ok {
			words = append(words, message.Text)
		} else {
			words = append(words, record.Body.Kind())
		}
	}
	return strings.Join(words, " ")
}

// skimsAsItReads holds the state of a run, which is skimmed, to what its rows show.
func skimsAsItReads(t *testing.T, r Reader) {
	t.Helper()
	for skimmed := range r.Skim(0) {
		if skimmed.Unquote(); !reflect.DeepEqual(*skimmed, r.At(skimmed.Offset)) {
			t.Errorf("skimmed %#v, and read %#v", skimmed.Body, r.At(skimmed.Offset).Body)
		}
	}
}

// fill gives every field at any depth a value that is not zero.
func fill(v reflect.Value, text string) {
	switch {
	case v.Type() == reflect.TypeFor[drivers.JSON]():
		v.SetBytes([]byte(`{"a":[1,null]}`))
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, text)
		fill(value, text)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), text)
		}
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(math.MaxInt32)
	default:
		v.SetFloat(0.1)
	}
}

func oneOfEach(text string) (bodies []drivers.Body) {
	for _, bodyType := range bodyTypes {
		body := reflect.New(bodyType)
		fill(body.Elem(), text)
		bodies = append(bodies, body.Interface().(drivers.Body))
	}
	return bodies
}

func TestEveryFieldOfEveryBodyComesBack(t *testing.T) {
	w, _, _ := create(t)
	awkward := rapid.SampledFrom([]string{"", "\n", "\r", `"`, `\`, `,"k":"log","d":{}}`, "\x00\x1b[2J", "日本\u2028🙂"})
	rapid.Check(t, func(t *rapid.T) {
		text := awkward.Draw(t, "before") + rapid.String().Draw(t, "text") + awkward.Draw(t, "after")
		for _, body := range oneOfEach(text) {
			record := Record{At: 1234 * time.Millisecond, Case: 7, Agent: text, Wire: 99, Body: body}
			w.Append(&record)
			if got := w.At(record.Offset); !reflect.DeepEqual(got, record) {
				t.Fatalf("wrote %+v\nread  %+v", record.Body, got.Body)
			}
		}
	})
}

func TestReadingAcrossBlocksAndFlushes(t *testing.T) {
	var texts []string
	for i := range 3000 {
		texts = append(texts, strings.Repeat("x", i%300))
	}
	texts[1000] = strings.Repeat("y", 3*blockSize)
	w, dir, want := create(t, says(texts...)...)
	check := func(r Reader) {
		t.Helper()
		for _, first := range []int{0, 1000, 2999} {
			if !reflect.DeepEqual(slices.Collect(r.From(want[first].Offset)), want[first:]) {
				t.Errorf("the records from number %d on differ", first)
			}
		}
	}
	check(w.Reader)
	w.Close()
	check(open(t, dir).Reader)
}

func TestASecondReaderFollowsALiveRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, dir, _ := create(t, says("one")...)
		file := open(t, dir)
		time.Sleep(flushDelay)
		synctest.Wait()
		if got := outline(file.Reader); got != "one" || !file.Live() {
			t.Errorf("read %q; live = %v", got, file.Live())
		}
		w.Append(&Record{Body: &RunEnded{}})
		w.Close()
		if got := outline(file.Reader); got != "one run-ended" || file.Live() {
			t.Errorf("read %q; live = %v", got, file.Live())
		}
	})
}

func TestAJournalCutAnywhereHasItsWholeLines(t *testing.T) {
	whole := encoded(t, says("a", "b", "c")...)
	for end := range len(whole) + 1 {
		lines := max(strings.Count(whole[:end], "\n")-1, 0)
		want := strings.Join([]string{"a", "b", "c"}[:lines], " ")
		if got := outline(open(t, folderWith(t, whole[:end])).Reader); got != want {
			t.Fatalf("cut at %d: got %q, want %q", end, got, want)
		}
	}
}

func TestDamageCostsOnlyItsLine(t *testing.T) {
	whole := encoded(t, says("a", "b", "c")...)
	for _, test := range []struct{ old, new, want string }{
		{`{"text":"b"}}`, `{"te`, "a damaged c"},
		{`"text":"b"`, `"text":7`, "a damaged c"},
		{`"text":"b"`, "\"text\":\"b\x00\x00\x00\"", "a damaged c"},
		{`{"t":1000`, "\x00\xff\x00", "a damaged c"},
		{`{"t":1000`, `{"t":-1`, "a damaged c"},
		{`{"t":1000`, `{"t":99999999999999999999`, "a damaged c"},
		{`{"text":"b"}`, strings.Repeat("[", 100_000), "a damaged c"},
		{`"message","d":{"text":"b"`, `"from-the-future","d":{"text":"b"`, "a unknown c"},
		{`"text":"b"`, `"text":"b","new":1`, "a b c"},
		{`{"format"`, "garbage", "a b c"},
		{"\n", "\r\n", "a b c"},
		{"\n", "\n \n\n", "a b c"},
	} {
		r := open(t, folderWith(t, strings.ReplaceAll(whole, test.old, test.new))).Reader
		if got := outline(r); got != test.want {
			t.Errorf("with %.30q for %q: got %q, want %q", test.new, test.old, got, test.want)
		}
		skimsAsItReads(t, r)
	}
}

func TestARecordOwesNothingToItsNeighbours(t *testing.T) {
	content := encoded(t, &drivers.Notice{Text: "of a kind that is yet to come"},
		&drivers.Message{ID: "1", Thinking: true}, &drivers.Message{Text: "bare"},
		&drivers.ToolCall{ID: "1", Input: drivers.JSON(`{"a":1}`)}, &drivers.ToolCall{Name: "bare"},
		&drivers.ToolResult{ID: "1", Failed: true}, &drivers.ToolResult{Text: "bare"},
		&drivers.Spend{Model: "m"}, &drivers.Spend{},
		&drivers.Message{Text: strings.Repeat("x", blockSize-200)})
	r := open(t, folderWith(t, strings.Replace(content, `"k":"notice"`, `"k":"future"`, 1))).Reader
	skimsAsItReads(t, r)
	// All are read before any is compared, by when the buffer has been filled anew.
	for _, kept := range slices.Collect(r.From(0)) {
		if !reflect.DeepEqual(kept, r.At(kept.Offset)) {
			t.Errorf("the %s at %d has changed since it was read", kept.Body.Kind(), kept.Offset)
		}
	}
}

// A filling file is empty when it is first read, and whole from then on.
type filling struct {
	whole io.ReaderAt
	read  bool
}

func (f *filling) ReadAt(buffer []byte, offset int64) (int, error) {
	if !f.read {
		f.read = true
		return 0, io.EOF
	}
	return f.whole.ReadAt(buffer, offset)
}

func TestAHeaderThatArrivesDuringAReadingIsNoRecord(t *testing.T) {
	r := Reader{records: &filling{whole: strings.NewReader(encoded(t, says("a")...))}}
	if got := outline(r) + "|" + outline(r); got != "|a" {
		t.Errorf("two readings gave %q", got)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	_, err := Open(folderWith(t, `{"format":"fanloft-run","version":2}`+"\n"))
	if err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("got %v", err)
	}
}

func TestAValueThatJSONCannotHoldDoesNotCostThePrompt(t *testing.T) {
	deep := strings.Repeat("[", 9999) + strings.Repeat("]", 9999)
	for input, want := range map[string]string{"{oops": `"{oops"`, "": `""`, deep: `"` + deep + `"`, "{\n\"a\": 1}": `{"a":1}`} {
		prompt := &drivers.Prompt{Text: "caf\xe9", Payload: drivers.JSON("[1]"), Call: &drivers.ToolCall{Input: drivers.JSON(input)}}
		w, _, records := create(t, &Asked{Prompt: prompt})
		got, ok := w.At(records[0].Offset).Body.(*Asked)
		if !ok || string(got.Prompt.Call.Input) != want || string(got.Prompt.Payload) != "[1]" || got.Prompt.Text != "caf\ufffd" {
			t.Errorf("%.20q was not kept", input)
		}
	}
}

func TestAfterAFailedWriteTheNewestStaysReadable(t *testing.T) {
	w, dir, _ := create(t, says("saved")...)
	w.Flush()
	w.journal.file.Close()
	w.journal.file, _ = os.Open(filepath.Join(dir, journalName)) // for reading only
	last := Record{Body: &drivers.Message{Text: "unsaved"}}
	w.Append(&last)
	w.Flush()
	if got := outline(w.Reader); w.Err() == nil || got != "saved unsaved" {
		t.Fatalf("read %q; the error is %v", got, w.Err())
	}

	w.journal.append(func(b []byte) []byte { return append(b, make([]byte, unsavedLimit)...) })
	w.Throttle()
	w.Append(&last)
	if len(w.journal.tail) > unsavedLimit || !reflect.DeepEqual(w.At(last.Offset), last) {
		t.Errorf("%d bytes are held, or the last record is not among them", len(w.journal.tail))
	}
	file := open(t, dir).Reader
	if got := outline(file); got != "saved" {
		t.Errorf("the file holds %q", got)
	}
	w.Append(&last)
	for _, r := range []Reader{w.Reader, file.ContinuedBy(w.Unsaved())} {
		if got := outline(r); !strings.HasPrefix(got, "saved damaged") || !strings.HasSuffix(got, "damaged unsaved") {
			t.Errorf("reading across what was dropped gave %.50q", got)
		}
	}
}

func TestTheWireLogIsVerbatim(t *testing.T) {
	w, _, _ := create(t)
	messages := []string{`{"a": "b c"}`, "", " \xff\x1b[0m\r", "last"}
	var offsets []int64
	for _, message := range messages {
		offsets = append(offsets, w.AppendWire(time.Second, 1, drivers.ToAgent, []byte(message)))
	}
	for i, offset := range offsets {
		if raw, ok := w.Raw(offset); !ok || string(raw.Text) != messages[i] || raw.Direction != drivers.ToAgent {
			t.Errorf("%q came back as %q", messages[i], raw)
		}
	}
	_, atZero := w.Raw(0)
	_, withoutLog := open(t, folderWith(t, "")).Raw(offsets[0])
	if atZero || withoutLog {
		t.Error("there is a message where none was written")
	}
}

func TestSearch(t *testing.T) {
	w, _, records := create(t,
		&drivers.Message{ID: "hidden", Text: `Die GRÖSSE of "it" is C:\tmp` + "\t<1>"},
		&drivers.ToolCall{Name: "Bash", Input: drivers.JSON(`{"command": ["gr\u00f6sse", 4242]}`)},
		&Asked{Prompt: &drivers.Prompt{Questions: []drivers.Question{{Choices: []drivers.Choice{{Label: "grösse"}}}}}},
		&Settled{Answer: drivers.Answer{Reason: "use pnpm"}},
		&Asked{},
	)
	found := func(ctx context.Context, query string, end int64) string {
		var numbers []int
		for record := range w.Search(ctx, query, end) {
			numbers = append(numbers, slices.IndexFunc(records, func(r Record) bool { return r.Offset == record.Offset }))
		}
		return fmt.Sprint(numbers)
	}
	for query, want := range map[string]string{
		"Grösse": "[0 1 2]", `"it" is c:\tmp` + "\t<": "[0]", "4242": "[1]", "PNPM": "[3]",
		"hidden": "[]", "command": "[]", "text": "[]", "prompt": "[]",
	} {
		if got := found(t.Context(), query, math.MaxInt64); got != want {
			t.Errorf("%q is in %s, want %s", query, got, want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if got := found(t.Context(), "grösse", records[2].Offset) + found(cancelled, "grösse", math.MaxInt64); got != "[0 1][]" {
		t.Errorf("with an end, and when cancelled: %s", got)
	}
}

// Whatever the file holds, each record is found again at its offset, and can be
// written in a form that reads the same.
func FuzzRead(f *testing.F) {
	for _, body := range oneOfEach("é\n") {
		f.Add([]byte(encoded(f, body)))
	}
	f.Add([]byte("\n" + `{"t":1,"c":1,"w":0,"a":"\ud83d","k":"new","d":[}` + "\r\n\n{"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, next := Reader{records: bytes.NewReader(data)}, int64(0)
		w := Writer{journal: newLogFile(nil, 0, os.ErrClosed)}
		w.records = w.journal
		defer w.journal.close()
		for record := range r.From(0) {
			if record.Offset < next || !reflect.DeepEqual(r.At(record.Offset), record) {
				t.Fatalf("%+v is not at its offset", record)
			}
			next = record.Next
			w.Append(&record)
			if again := w.At(record.Offset); again.Body.Kind() != record.Body.Kind() || again.Agent != record.Agent || again.At != record.At {
				t.Fatalf("%+v came back as %+v", record, again)
			}
		}
		for record := range r.Skim(0) {
			record.Unquote()
		}
		for range r.Search(t.Context(), "é", next) {
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	w, _, _ := create(b)
	record := Record{Case: 1, Agent: "a1", Body: &drivers.ToolResult{ID: "call-1", Text: strings.Repeat("output ", 30)}}
	b.ReportAllocs()
	for b.Loop() {
		w.Append(&record)
	}
}
