package selectors_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// selectMany applies n rules of every kind to 5n functions. One in fifty matches nothing.
func selectMany(b *testing.B, n int) time.Duration {
	forms := []string{"p%d.Handle%d", "p%d.Handle%d*", `/p%d\.Handle%d$/`, "!example.com/app/p%d.Handle%d"}
	var text strings.Builder
	packages := make([]pkg, n/10)
	for i := range n {
		packages[i/10] = pkg{Path: fmt.Sprint("example.com/app/p", i/10), Name: fmt.Sprint("p", i/10), Yours: true}
		number := 5 * i
		if i%50 == 0 {
			number += 10 * n
		}
		fmt.Fprintf(&text, forms[i%len(forms)]+"\n", i/10, number)
	}
	start := time.Now()
	m := parse(b, text.String()).Bind(packages)
	for i := range 5 * n {
		if p := packages[i/50]; m.Reaches(p) {
			m.Decide(p, function{Name: fmt.Sprint("Handle", i)})
		}
	}
	if got := len(m.Warnings()); got != n/50 {
		b.Fatalf("got %d warnings, want %d", got, n/50)
	}
	return time.Since(start)
}

// BenchmarkTargetManyRules shows that ten times the rules and functions take
// about ten times as long, not a hundred.
func BenchmarkTargetManyRules(b *testing.B) {
	for b.Loop() {
		small, large := selectMany(b, 1_000), selectMany(b, 10_000)
		b.ReportMetric(large.Seconds(), "s/10000-rules")
		b.ReportMetric(float64(large)/float64(small), "x-1000-rules")
	}
}
