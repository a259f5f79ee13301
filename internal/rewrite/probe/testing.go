package probe

import (
	"bytes"

	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/splice"
)

// testingCalls are, by a method of package testing, what it tells the recorder and the
// declaration of that. The timer's own readings lie inside the recorder's, so
// a benchmark's result holds none of this work.
var testingCalls = map[string]struct{ statement, name, parameters string }{
	"ResetTimer": {"·resetTimer(b)", "resetTimer", "interface{}"},
	"StartTimer": {"·startTimer(b)", "startTimer", "interface{}"},
	"StopTimer":  {"defer ·stopTimer(b)", "stopTimer", "interface{}"},
	"runN":       {"defer ·endRound(b, b.name, &b.N, (*int64)(&b.duration))", "endRound", "interface{}, string, *int, *int64"},
	"SkipNow":    {"·skipTest()", "skipTest", ""},
}

// TellOfTests makes f, a method of package testing, report to the recorder. If a later release names
// the receiver otherwise it does nothing, and diff then says that the iterations are unknown.
func (u *Unit) TellOfTests(file *splice.File, src []byte, f *scan.Func) {
	if f.Receiver == "B" && !bytes.Contains(src, []byte("func (b *B) "+f.Name+"(")) {
		return
	}
	call := testingCalls[f.Name]
	u.used = true
	file.Add(splice.Insert(f.Body.Start, u.Prefix.Code(" "+call.statement+";")))
	u.extra += "\n//go:linkname ·" + call.name + " instrument_probe." + call.name + "\nfunc ·" + call.name + "(" + call.parameters + ")\n"
}
