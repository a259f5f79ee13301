package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/filtertest"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/folded"
	"github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/render/records"
	"github.com/instrument/instrument/internal/render/rtl"
	"github.com/instrument/instrument/internal/render/text"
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

func TestTotalsThatRideOnTheReadingForPathsAreTheSame(t *testing.T) {
	// Asking for any detail gives the totals a reading of their own.
	describe := func(analysis *engine.Analysis, detail model.Detail) string {
		result := must(analysis.Compute(context.Background(), engine.Request{Detail: detail, Layout: &views.Layout{Fold: true}}))
		var out strings.Builder
		check(text.Write(&out, result.Document, text.Style{}))
		return fmt.Sprintf("%s%+v", &out, figuresOf(result.Report.Functions))
	}
	compare := func(t rapid.TB, analysis *engine.Analysis) {
		if got, want := describe(analysis, 0), describe(analysis, model.Edges); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		whole := tracetest.Random(t, tracetest.Shape{Processes: 3, Cost: true, Hooks: true})
		options, _ := filtertest.Random(t, 1)
		options.Views, options.Roots = []string{"path"}, []string{rapid.SampledFrom(whole[0].Process().Sites[1:]).Draw(t, "root").Name}
		if analysis, err := engine.New(logs.Join(whole...), options); err == nil { // else the root was never called
			compare(t, analysis)
		}
	})
	options := showing("path")
	options.Roots = []string{"main.main"}
	withGaps := must(engine.OpenFor(options.Filter, "../../../testdata/logs/format2/islands.log"))
	defer withGaps.Close()
	compare(t, must(engine.New(withGaps, options)))
}
