package logs

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/read/trace"
)

func sample(name string) []byte {
	data, err := os.ReadFile(filepath.Join("../../../testdata/logs", name+".log"))
	if err != nil {
		panic(err)
	}
	return data
}

// openFiles opens a folder of files, named a.log, b.log and so on.
func openFiles(t *testing.T, files ...[]byte) (*Set, error) {
	folder := t.TempDir()
	for i, data := range files {
		if err := os.WriteFile(filepath.Join(folder, string(rune('a'+i))+".log"), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	set, err := Open(folder)
	if err == nil {
		t.Cleanup(func() { _ = set.Close() })
	}
	return set, err
}

const (
	header   = "opening log file 1000000000.500000 seconds past January 1st 1970\nProcess id is 7\n"
	oneCall  = "000001 1 { f\n000002 1 } f\n"
	twoCalls = oneCall + "000003 1 { f\n000004 1 } f\n"
)

func TestCopiesOfAProcessCountOnce(t *testing.T) {
	whole := sample("format2/tangled")
	text := func(s string) []byte { return []byte(s) }
	for name, c := range map[string]struct {
		files [][]byte
		kept  string
		notes int
	}{
		"copies":              {[][]byte{whole, whole, whole}, "a", 2},
		"a cut copy":          {[][]byte{whole[:40000], whole}, "b", 1},
		"other processes":     {[][]byte{sample("format1/trace"), whole}, "ab", 0},
		"snapshots of text":   {[][]byte{text(header + oneCall), text(header + twoCalls), text(header)}, "b", 2},
		"text joined":         {[][]byte{text(header + oneCall + header + twoCalls)}, "a", 1},
		"text saved anew":     {[][]byte{text(header + oneCall), text("\ufeff" + strings.ReplaceAll(header+oneCall, "\n", "\r\n"))}, "a", 1},
		"maybe a copy":        {[][]byte{text(oneCall), text(oneCall)}, "ab", 1},
		"text with no header": {[][]byte{text(oneCall), text(twoCalls)}, "ab", 0},
		"a process id reused": {[][]byte{text(header + oneCall), text(strings.Replace(header, ".5", ".6", 1) + oneCall)}, "ab", 0},
	} {
		set, err := openFiles(t, c.files...)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		kept := ""
		for _, path := range slices.Sorted(slices.Values(set.Paths())) {
			kept += filepath.Base(path)[:1]
		}
		if kept != c.kept || len(set.Notes()) != c.notes || len(set.Warnings()) > 0 {
			t.Errorf("%s: kept %q, want %q; notes %q, warnings %q", name, kept, c.kept, set.Notes(), set.Warnings())
		}
		for _, log := range set.All() {
			if events, err := log.Events(trace.Window{}); err != nil || events.Read(new(trace.Batch)) != nil || events.Close() != nil {
				t.Errorf("%s: %s cannot be read: %v", name, log.Process().Path, err)
			}
		}
	}
}

func TestJoinedRecordingsAreRefused(t *testing.T) {
	names := rapid.SampledFrom([]string{"format1/trace", "format1/time", "format1/count", "format1/flight", "format1/scopes", "format2/tangled", "format2/killed"})
	path := filepath.Join(t.TempDir(), "joined.log")
	rapid.Check(t, func(t *rapid.T) {
		first, second := sample(names.Draw(t, "first")), sample(names.Draw(t, "second"))
		switch rapid.IntRange(0, 3).Draw(t, "first is") {
		case 1:
			first = first[:4096*rapid.IntRange(1, len(first)/4096).Draw(t, "pages")]
		case 2:
			first = first[:rapid.IntRange(432, len(first)).Draw(t, "bytes")&^rapid.SampledFrom([]int{0, 15}).Draw(t, "alignment")]
		case 3:
			first = []byte(header + twoCalls + rapid.SampledFrom([]string{"", "closing log file at 5"}).Draw(t, "trailer"))
		}
		if err := os.WriteFile(path, slices.Concat(first, second), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "joined with cat") {
			t.Fatalf("got %v", err)
		}
	})
}

func TestWhatFollowsARecordingIsSaid(t *testing.T) {
	set, err := openFiles(t, append(sample("format1/trace"), header+oneCall...))
	if err != nil {
		t.Fatal(err)
	}
	if p := set.All()[0].Process(); len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "last 107 bytes are no part of the log") {
		t.Errorf("got %q", p.Warnings)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	_, err := openFiles(t, bytes.Replace(sample("format1/trace"), []byte("format 1"), []byte("format 4"), 1))
	if err == nil || !strings.Contains(err.Error(), "a.log: the log has format 4, and this instrument reads up to format 3") {
		t.Errorf("got %v", err)
	}
}

// The files are sparse, and would take minutes to read.
func TestHugeJunkIsNotRead(t *testing.T) {
	for name, c := range map[string]struct {
		head []byte
		size int64
		want string
	}{
		"junk":              {[]byte("junk"), 5 << 30, "not a log"},
		"after text":        {[]byte(oneCall), 5 << 30, "from line 3 on, over 64 MB hold no whole line"},
		"too much text":     {[]byte(oneCall), 17 << 30, "larger than the limit"},
		"after a recording": {append(sample("format1/trace"), "junk"...), 50 << 30, "no part of the log"},
	} {
		path := filepath.Join(t.TempDir(), "huge.log")
		if err := os.WriteFile(path, c.head, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Truncate(path, c.size); err != nil {
			t.Skipf("no room for a sparse file: %v", err)
		}
		var said string
		if set, err := Open(path); err != nil {
			said = err.Error()
		} else {
			said = strings.Join(set.All()[0].Process().Warnings, " ")
		}
		if !strings.Contains(said, c.want) {
			t.Errorf("%s: got %q, want %q", name, said, c.want)
		}
	}
}
