package textfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":       "#é\nA\n",
		"CRLF":        "#é\r\nA\r\n",
		"CRLF, twice": "#é\r\r\nA\r\r\n",
		"CR":          "#é\rA\r",
		"BOM":         "\ufeff#é\n\ufeffA\n",
		"UTF-16LE":    "\xff\xfe#\x00\xe9\x00\r\x00\n\x00A\x00\n\x00",
		"UTF-16BE":    "\xfe\xff\x00#\x00\xe9\x00\n\x00A\x00\n",
	} {
		for _, source := range []io.Reader{strings.NewReader(saved), iotest.OneByteReader(strings.NewReader(saved))} {
			if got, err := io.ReadAll(NewReader(source)); err != nil || string(got) != "#é\nA\n" {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestOtherBytesAreRefusedWithTheirLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.sel")
	for saved, want := range map[string]string{
		"A\r\n#\xe9\r\nB\r\n":                "a.sel:2: the text is not UTF-8",
		"\ufeff#\xe9\n":                      "a.sel:1: the text is not UTF-8",
		strings.Repeat("é\n", 9999) + "\xc3": "a.sel:10000: the text is not UTF-8",
		"#\x00\xe9\x00\n\x00":                "a.sel:1: the file holds a NUL byte",
		"\x00#\x00\n":                        "UTF-16 without a byte order mark",
	} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path, 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", saved, err, want)
		}
	}
}

func TestLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.sel")
	if err := os.WriteFile(path, []byte(strings.Repeat("x", 1<<20+1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, 1<<20); err == nil || !strings.Contains(err.Error(), "big.sel: the file is larger than the limit of 1 MB") {
		t.Errorf("got %v", err)
	}
}

func TestAnEndlessFileIsRefused(t *testing.T) {
	if _, err := os.Stat("/dev/zero"); err != nil {
		t.Skip(err)
	}
	text, err := OpenUnchecked("/dev/zero", 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer text.Close()
	_, err = io.Copy(io.Discard, text)
	if _, ok := errors.AsType[*LimitError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestTextOfAnyLength(t *testing.T) {
	for _, c := range [][2]string{{"", ""}, {"a", "a"}, {"\r", "\n"}, {"ab\xe9\r\n€\ufeff", "ab\xe9\n€\ufeff"}} {
		for _, times := range []int{1, 20_000} {
			got, err := io.ReadAll(NewReader(strings.NewReader(strings.Repeat(c[0], times))))
			if err != nil || string(got) != strings.Repeat(c[1], times) {
				t.Errorf("%q, %d times: got %.40q, %v", c[0], times, got, err)
			}
		}
	}
}
