package engine_test

import (
	"bytes"
	"context"
	"io"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/folded"
	"github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/render/records"
	"github.com/instrument/instrument/internal/render/rtl"
)

// The page and Perfetto say that their arrows know nothing before the window, so they are not compared.
func TestReadingOnlyTheWindowChangesNoOutput(t *testing.T) {
	formats := map[string]func(context.Context, io.Writer, *engine.Analysis) error{
		"json": json.Write, "jsonl": records.WriteJSONL, "folded": folded.Write, "rtl": rtl.Write,
		"text": func(_ context.Context, w io.Writer, a *engine.Analysis) error {
			_, err := io.WriteString(w, render(a))
			return err
		},
	}
	forRandomLogs(t, 1, func(t *trial) {
		t.options.From = time.Duration(rapid.IntRange(1, 20000).Draw(t.T, "from"))
		t.options.To = t.options.From + time.Duration(rapid.IntRange(0, 3000).Draw(t.T, "length"))
		t.options.Views = slices.DeleteFunc(views.Names(), func(view string) bool {
			return view == "samples" || view == "transactions" && len(t.options.Roots) == 0
		})
		if len(t.options.Roots) > 0 {
			t.options.Slowest = 2
		}
		if _, err := engine.New(logs.Join(t.logs...), t.options); err != nil {
			return // the root was never called
		}
		all := t.options.Views
		for name, write := range formats {
			if t.options.Views = all; name == "folded" { // which would write the lines in place of the calls
				t.options.Views = slices.DeleteFunc(slices.Clone(all), func(view string) bool { return view == views.Lines })
			}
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
