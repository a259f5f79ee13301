package analyze_test

import (
	"bytes"
	"context"
	"io"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/folded"
	"github.com/instrument/instrument/analyze/internal/tracetest"
	"github.com/instrument/instrument/analyze/json"
	"github.com/instrument/instrument/analyze/records"
	"github.com/instrument/instrument/analyze/rtl"
)

// The page and Perfetto say that their arrows know nothing before the window, so they are not compared.
func TestReadingOnlyTheWindowChangesNoOutput(t *testing.T) {
	formats := map[string]func(context.Context, io.Writer, *analyze.Analysis) error{
		"json": json.Write, "jsonl": records.WriteJSONL, "folded": folded.Write, "rtl": rtl.Write,
		"text": func(_ context.Context, w io.Writer, a *analyze.Analysis) error {
			_, err := io.WriteString(w, render(a))
			return err
		},
	}
	forRandomLogs(t, 1, func(t *trial) {
		t.options.From = time.Duration(rapid.IntRange(1, 20000).Draw(t.T, "from"))
		t.options.To = t.options.From + time.Duration(rapid.IntRange(0, 3000).Draw(t.T, "length"))
		t.options.Views = slices.DeleteFunc(analyze.ViewNames(), func(view string) bool {
			return view == "samples" || view == "transactions" && len(t.options.Roots) == 0
		})
		if len(t.options.Roots) > 0 {
			t.options.Slowest = 2
		}
		if _, err := analyze.New(analyze.Join(t.logs...), t.options); err != nil {
			return // the root was never called
		}
		for name, write := range formats {
			var outputs [2]bytes.Buffer
			for i := range outputs {
				for _, log := range t.logs {
					log.(*tracetest.Log).IgnoresWindows = i == 1
				}
				check(write(context.Background(), &outputs[i], t.analysis()))
			}
			if got, want := outputs[0].String(), outputs[1].String(); got != want {
				at := 0
				for at < min(len(got), len(want)) && got[at] == want[at] {
					at++
				}
				at = max(0, at-200)
				t.Errorf("%s under %v:\ngot  %.400q\nwant %.400q", name, t.options.Flags(), got[at:], want[at:])
			}
		}
	})
}
