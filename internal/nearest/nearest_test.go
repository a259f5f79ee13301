package nearest

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	known := []string{"functions", "time", "trace", "", "example.com/store.Query", "time"}
	for word, want := range map[string]string{
		"itme": "time", "TIME": "time", "func": "functions", "qeury": "example.com/store.Query", "trame": "trace time", "zzz": "", "": "",
	} {
		if got := strings.Join(Names(word, known, Slip(word)), " "); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
	if got := Names("zzz", known, AnyDistance); len(got) != Most || got[0] != "time" {
		t.Errorf("at any distance: got %q", got)
	}
}
