// Package filtertest draws random filters for the logs of package tracetest.
package filtertest

import (
	"regexp"
	"time"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// Random draws one set of filters in both forms: the analyzer's and the model's.
// Its times are multiples of tick, as in tracetest.Shape.
func Random(t *rapid.T, tick int64) (views.Options, tracetest.Filter) {
	var model tracetest.Filter
	var options views.Options
	sometimes := func(label string) bool { return rapid.IntRange(0, 4).Draw(t, label) == 4 }
	ticks := func(label string, most int64) int64 { return max(1, tick) * rapid.Int64Range(1, most).Draw(t, label) }
	if sometimes("-goroutine") {
		model.Goroutines = rapid.SliceOfN(rapid.Uint64Range(1, 5), 1, 3).Draw(t, "ids")
	}
	if sometimes("-root") {
		model.Root = rapid.SampledFrom(tracetest.Sites()[:4]).Draw(t, "root").Name
		options.Roots = []string{model.Root}
	}
	if sometimes("-from") {
		model.From = ticks("from", 8000)
	}
	if sometimes("-to") {
		model.To = model.From + ticks("to", 8000)
	}
	if sometimes("-min") {
		model.Min = ticks("min", 2000)
	}
	if sometimes("-depth") {
		model.Depth = rapid.IntRange(1, 4).Draw(t, "depth")
	}
	model.Raw = sometimes("-raw")
	options.Goroutines, options.Depth, options.Raw = model.Goroutines, model.Depth, model.Raw
	options.From, options.To, options.Min = time.Duration(model.From), time.Duration(model.To), time.Duration(model.Min)

	pattern := func(flag string, into *[]calls.Pattern) *regexp.Regexp {
		if !sometimes(flag) {
			return nil
		}
		expr := rapid.SampledFrom([]string{`chart\.`, `\(ann\)`, `work$`, ` : message \d$`, `^(store|os) `, `Scale|main\.main`}).Draw(t, "expression")
		compiled, err := calls.CompilePattern(expr)
		if err != nil {
			t.Fatal(err)
		}
		*into = append(*into, compiled)
		return regexp.MustCompile(expr)
	}
	include, exclude := pattern("-match", &options.Include), pattern("-hide", &options.Exclude)
	if sometimes("-project") {
		options.Projects = []string{"chart"}
	}
	if sometimes("-author") {
		options.Authors = []string{"bob"}
	}
	model.Keep = func(site trace.Site, subject string) bool {
		return (include == nil || include.MatchString(subject)) && (exclude == nil || !exclude.MatchString(subject)) &&
			(options.Projects == nil || site.Project == "chart") && (options.Authors == nil || site.Author == "bob")
	}
	return options, model
}
