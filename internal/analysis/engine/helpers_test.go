package engine_test

import (
	"context"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/render/text"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless -rapid.seed says otherwise.
	check(flag.Set("rapid.seed", "1"))
	check(flag.Set("rapid.nofailfile", "true"))
	os.Exit(m.Run())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func analysisOf(options views.Options, traces ...trace.Log) *engine.Analysis {
	return must(engine.New(logs.Join(traces...), options))
}

func reportOf(options views.Options, logs ...trace.Log) *model.Report {
	return must(analysisOf(options, logs...).Report(context.Background(), model.Goroutines|model.Edges|model.Paths))
}

func render(analysis *engine.Analysis) string {
	var out strings.Builder
	doc := must(analysis.Document(context.Background(), views.Layout{Fold: true}))
	check(text.Write(&out, doc, text.Style{Unaligned: analysis.Options().Stable}))
	return out.String()
}

// expect checks that the text matches each pattern, in which a space stands for
// any white space; a pattern that starts with ! must not match.
func expect(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		expr, negated := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile("(?m)"+strings.ReplaceAll(expr, " ", `\s+`)).MatchString(text) == negated {
			t.Errorf("%#q does not hold for:\n%.6000s", pattern, text)
		}
	}
}

func jsonOf(options views.Options, logs ...trace.Log) string {
	var out strings.Builder
	check(json.Write(context.Background(), &out, analysisOf(options, logs...)))
	return out.String()
}
