package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":             "#é\nA\n",
		"CRLF":              "#é\r\nA\r\n",
		"CR":                "#é\rA\r",
		"BOM":               "\ufeff#é\n\ufeffA\n",
		"Latin-1":           "#\xe9\nA\n",
		"UTF-16LE":          "\xff\xfe#\x00\xe9\x00\r\x00\n\x00A\x00\n\x00",
		"UTF-16BE":          "\xfe\xff\x00#\x00\xe9\x00\n\x00A\x00\n",
		"UTF-16LE, no mark": "#\x00\xe9\x00\n\x00A\x00\n\x00",
		"UTF-16BE, no mark": "\x00#\x00\xe9\x00\n\x00A\x00\n",
	} {
		if got, err := decode([]byte(saved)); err != nil || got != "#é\nA\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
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
