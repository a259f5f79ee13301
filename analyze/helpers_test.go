package analyze_test

import (
	"context"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/internal/trace"
	"github.com/instrument/instrument/analyze/json"
	"github.com/instrument/instrument/analyze/text"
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

func analysisOf(options analyze.Options, logs ...trace.Log) *analyze.Analysis {
	return must(analyze.New(analyze.Join(logs...), options))
}

func reportOf(options analyze.Options, logs ...trace.Log) *analyze.Report {
	return must(analysisOf(options, logs...).Report(context.Background(), analyze.Goroutines|analyze.Edges|analyze.Paths))
}

func render(analysis *analyze.Analysis) string {
	var out strings.Builder
	doc := must(analysis.Document(context.Background(), analyze.Layout{Fold: true}))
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

func jsonOf(options analyze.Options, logs ...trace.Log) string {
	var out strings.Builder
	check(json.Write(context.Background(), &out, analysisOf(options, logs...)))
	return out.String()
}
