package rtllog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/instrument/instrument/internal/read/trace"
)

const office = `opening log file 1000000000.500000 seconds past January 1st 1970
corresponding to 250 ms after timer start
Process id is 4711
000250 1 { desktop (cd100003) ::Desktop::Main( int argc, char** )
000260 2 { any text at all
000255 1 | desktop (cd100003) ::Desktop::Main( int argc, char** ) : { load C:\new : all
000256 1 | sfx2 (mb93783) : owned
000270 2 | any text at all : two : colons
000257 1 | : nobody's
000300 1 | desktop (cd100003) ::Desktop::Main( int argc, char** ) : } load C:\new : all
000310 1 { vcl () Init : starting
000320 1 } vcl () Init :
000400 1 } desktop (cd100003) ::Desktop::Main( int argc, char** ) : done
closing log file at 000500`

const officeEvents = `250 1 { desktop|cd100003|::Desktop::Main( int argc, char** )
260 2 { ||any text at all
255 1 { desktop|cd100003|load C:\new : all
256 1 | sfx2|mb93783| "owned"
270 2 | ||any text at all "two : colons"
257 1 | || "nobody's"
300 1 } desktop|cd100003|load C:\new : all
310 1 { vcl||Init
310 1 | vcl||Init "starting"
320 1 } vcl||Init
400 1 | desktop|cd100003|::Desktop::Main( int argc, char** ) "done"
400 1 } desktop|cd100003|::Desktop::Main( int argc, char** )
500 2 unfinished ||any text at all
`

func open(t testing.TB, text string) []trace.Log {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	logs, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return logs
}

// walk checks that the stream is what trace.Reader promises.
func walk(t testing.TB, log trace.Log, visit func(uint64, trace.Event, trace.Note)) error {
	events, err := log.Events(trace.Window{})
	if err != nil {
		return err
	}
	defer events.Close()
	p := log.Process()
	stacks, latest, calls := map[uint64][]uint32{}, map[uint64]int64{}, make([]int64, len(p.Sites))
	var batch trace.Batch
	for err = events.Read(&batch); err == nil; err = events.Read(&batch) {
		for _, run := range batch.Stretches {
			id := run.Goroutine.ID
			for _, e := range batch.Events[run.From:run.To] {
				if e.Time < latest[id] || e.Time > p.Elapsed {
					t.Fatalf("thread %d goes from %d to %d, of %d", id, latest[id], e.Time, p.Elapsed)
				}
				latest[id] = e.Time
				note, stack := trace.Note{Site: e.Index}, stacks[id]
				switch {
				case e.Kind == trace.Message:
					note = batch.Notes[e.Index]
				case e.Kind == trace.Enter && p.Sites[e.Index].Name != "":
					stacks[id] = append(stack, e.Index)
					calls[e.Index]++
				case len(stack) > 0 && stack[len(stack)-1] == e.Index:
					stacks[id] = stack[:len(stack)-1]
				default:
					t.Fatalf("event %v does not fit stack %v", e, stack)
				}
				visit(id, e, note)
			}
		}
	}
	if err != io.EOF {
		return err
	}
	for id, stack := range stacks {
		if len(stack) > 0 {
			t.Fatalf("thread %d ends inside %v", id, stack)
		}
	}
	for site, totals := range p.Totals {
		if totals.Calls-totals.Lost != calls[site] {
			t.Fatalf("site %d has %d entries, and totals %+v", site, calls[site], totals)
		}
	}
	return nil
}

func dump(t testing.TB, log trace.Log) string {
	var out strings.Builder
	marks := map[trace.Kind]string{trace.Enter: "{", trace.Return: "}", trace.Message: "|", trace.Cut: "cut", trace.Unfinished: "unfinished"}
	err := walk(t, log, func(thread uint64, e trace.Event, note trace.Note) {
		site := log.Process().Sites[note.Site]
		fmt.Fprintf(&out, "%d %d %s %s|%s|%s", e.Time/1e6, thread, marks[e.Kind], site.Project, site.Author, site.Name)
		if e.Kind == trace.Message {
			fmt.Fprintf(&out, " %q", note.Text)
		}
		out.WriteByte('\n')
	})
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestReadsOfficeLogsHoweverTheyWereSaved(t *testing.T) {
	windows := strings.ReplaceAll(office, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for name, text := range map[string]string{
		"as written": office, "CRLF": windows, "CR": strings.ReplaceAll(office, "\n", "\r"), "BOM": "\ufeff" + office, "UTF-16": wide,
		"blank lines": "\n" + strings.ReplaceAll(office, "\n", "\n \n") + "\n", "comma": strings.Replace(office, "0.5", "0,5", 1),
	} {
		logs := open(t, text)
		p := logs[0].Process()
		if !Sniff([]byte(text)) || len(logs) != 1 || p.PID != 4711 || !p.Ended || p.Elapsed != 500e6 || p.Truncated || len(p.Warnings) > 0 ||
			!p.Start.Equal(time.Unix(1e9, 250e6)) || len(slices.Collect(p.Open)) != 1 || slices.Collect(p.Open)[0].Frames[0].Start != 260e6 {
			t.Errorf("%s: %d logs, the first %+v", name, len(logs), p)
		}
		if got := dump(t, logs[0]); got != officeEvents {
			t.Errorf("%s: got\n%swant\n%s", name, got, officeEvents)
		}
	}
}

type faultCase struct{ name, text, events, warning string }

func faultCases() []faultCase {
	const whole = "1 1 { ||f\n3 1 } ||f\n"
	return []faultCase{
		{"garbage", "000001 1 { f\nrest of a line\n\x00\x00\n000003 1 } f\n", whole, "Line 2 is torn or is not RTL text, so what is not whole in it was left out (2 cases in all)."},
		{"broken into", "000001 1 { f\n000002 2 | p (a) g : n=5000003 1 } f\n", whole, "Line 2 is torn"},
		{"broken into at its start", "000001 1 { f\n000002 2000003 1 } f\n", whole, "Line 2 is torn"},
		{"broken into after the mark", "000001 1 { f\n000002 2 { 000003 1 } f\n", whole, "Line 2 is torn"},
		{"broken into in its time", "000001 1 { f\n0002000003 1 } f\n", whole, "Line 2 is torn"},
		{"cut in a name", "000001 1 { f\n000003 1 } f\n000004 1 { fu", whole, "Line 3 is torn"},
		{"cut in an exit", "000001 1 { fun\n000003 1 } fu", "1 1 { ||fun\n1 1 unfinished ||fun\n", "Line 2 is torn"},
		{"cut in a message", "000001 1 | : hal", "1 1 | || \"hal\"\n", "Line 1 has no line end"},
		{"no final line end", "000001 1 { f\n000003 1 } f", whole, ""},
		{"no entry", "000001 1 { f\n000002 1 } g\n000003 1 } f\n", whole, "Line 2 ends a call whose entry is not in the log"},
		{"no exit", "000001 1 { f\n000002 1 | f : {s\n000003 1 } f\n", "1 1 { ||f\n2 1 { ||s\n3 1 cut ||s\n3 1 } ||f\n", "Line 3 ends a call around another"},
		{"backward", "000005 1 { f\n000003 1 } f\n", "5 1 { ||f\n5 1 } ||f\n", "Line 2 is earlier"},
		{"huge time", "000001 1 { f\n99999999999999999 1 } f\n000003 1 } f\n", whole, "Line 2 is torn"},
		{"a seventh digit", "999999 1 { f\n1000000 1 } f\n", "999999 1 { ||f\n1000000 1 } ||f\n", ""},
		{"Windows-1252", "000001 1 | : caf\xe9\n", "1 1 | || \"café\"\n", "Line 1 is not UTF-8"},
		{"an earlier loss", "000000 0 | : instrument: warning: Gone.\n000001 1 { f\n000003 1 } f\n", whole, "Gone."},
	}
}

func TestSaysWhatIsWrongAndKeepsTheRest(t *testing.T) {
	for _, c := range faultCases() {
		log := open(t, c.text)[0]
		warnings := log.Process().Warnings
		if got := dump(t, log); got != c.events {
			t.Errorf("%s: got\n%swant\n%s", c.name, got, c.events)
		}
		if len(warnings) != min(1, len(c.warning)) || !strings.HasPrefix(strings.Join(warnings, ""), c.warning) {
			t.Errorf("%s: warnings %q, want %q", c.name, warnings, c.warning)
		}
	}
}

func TestJoinedLogsAreProcessesOfOneRun(t *testing.T) {
	// The trailer has no line end, so cat puts the next header on its line.
	logs := open(t, office+strings.Replace(office, "4711", "4712", 1)+"\nProcess id is 9\n000001 1 { f\n")
	if len(logs) != 3 {
		t.Fatalf("got %d logs", len(logs))
	}
	for i, want := range []string{officeEvents, officeEvents, "1 1 { ||f\n1 1 unfinished ||f\n"} {
		p := logs[i].Process()
		if got := dump(t, logs[i]); got != want || p.PID != []int{4711, 4712, 9}[i] || p.Run == "" || p.Start.IsZero() != (i == 2) || p.Warnings != nil {
			t.Errorf("log %d is %+v, with\n%s", i, p, got)
		}
	}
}

func TestEveryPassYieldsTheSameOrFails(t *testing.T) {
	log := open(t, office)[0]
	for text, want := range map[string]error{
		office + "\n000600 1 { later\n": nil, office[:300]: errChanged, strings.ReplaceAll(office, "Init", "Tini"): errChanged,
	} {
		if err := os.WriteFile(log.Process().Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := walk(t, log, func(uint64, trace.Event, trace.Note) {}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestMemoryDoesNotFollowTheLog(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const repeats = 150_000
	before, most, seen := heap(), int64(0), 0
	log := open(t, strings.Repeat("000001 1 { p (a) f\n000001 1 | p (a) f : some text\n000001 1 } p (a) f\n", repeats)+
		"000002 1 | : "+strings.Repeat("x", 12*maxLine)+"\n")[0]
	err := walk(t, log, func(uint64, trace.Event, trace.Note) {
		if seen++; seen%repeats == 1 {
			most = max(most, heap()-before)
		}
	})
	if warnings := log.Process().Warnings; err != nil || seen != 3*repeats+1 || most > 6<<20 || len(warnings) != 1 || !strings.Contains(warnings[0], "was cut") {
		t.Errorf("%d events in %d bytes of memory; error %v, warnings %q", seen, most, err, warnings)
	}
}

func TestThreadsThatHaveEndedAreForgotten(t *testing.T) {
	const threads = 60_000
	p := newParser(newSites(), &lines{})
	p.batch, p.surveying = new(trace.Batch), true
	p.parse([]byte("000009 0 { main"))
	for thread := 1; thread <= threads; thread++ {
		p.batch.Reset()
		p.parse(fmt.Appendf(nil, "000010 %d { f", thread))
		p.parse(fmt.Appendf(nil, "000011 %d } f", thread))
	}
	if len(p.latest) > threads/3 || p.latest[0] != 9e6 {
		t.Errorf("%d threads are remembered, and the one inside a call at %d", len(p.latest), p.latest[0])
	}
}

func TestSniffRefusesOtherText(t *testing.T) {
	for _, text := range []string{"", "main.f 12\n", "kind,pid\ncall,1\n", "2026 12 \n", `{"schema": 1}`, "1 2 3 | x\n"} {
		if Sniff([]byte(text)) {
			t.Errorf("took %q for a log", text)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(office)
	f.Add(office + office)
	for _, c := range faultCases() {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !Sniff([]byte(text)) {
			return
		}
		for _, log := range open(t, text) {
			dump(t, log)
		}
	})
}

func FuzzSpellingReadsBack(f *testing.F) {
	f.Add("chart", "@a @b", "main.f", "rows=3")
	f.Add("my app", "(me)", "a : b :", " { not a scope")
	f.Add("", "", "f (int) const", "} two\nlines\r")
	f.Add("", "", ": x ", `C:\new \u000a 000001 2 { f`)
	f.Add("", "ann", " f", "\x1b[31m\u009b\u202e")
	f.Add(":", ":", "000001 2 |", "")
	f.Fuzz(func(t *testing.T, project, author, name, text string) {
		if all := strings.Join([]string{project, author, name, text}, " "); name == "" || strings.ToValidUTF8(all, "") != all {
			return
		}
		subject := Subject(project, author, name)
		lines := fmt.Sprintf("000001 1 { %s\n000002 1 | %[1]s : %s\n000003 1 } %[1]s\n", subject, Text(text))
		want := fmt.Sprintf("1 1 { %s\n2 1 | %[1]s %q\n3 1 } %[1]s\n", project+"|"+author+"|"+name, text)
		if got := dump(t, open(t, lines)[0]); got != want || strings.ContainsFunc(subject+Text(text), isUnsafe) {
			t.Errorf("%q reads as\n%swant\n%s", lines, got, want)
		}
	})
}
