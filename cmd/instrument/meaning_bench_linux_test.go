package main

import (
	"testing"
	"time"
)

// BenchmarkTargetMeaning rebuilds 100 unchanged files with each rule that selects by meaning,
// and with names for the same functions. The target is twice the time with names.
func BenchmarkTargetMeaning(b *testing.B) {
	bench := newBuildBench(b, 20, 5)
	bench.write("p1/size.go", "package p1\n\ntype Size int\n\nfunc (Size) String() string { return \"\" }\n")
	for _, git := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-m", "base"}} {
		bench.time(append([]string{"git"}, git...)...)
	}
	bench.edit()
	build := func(selector string) time.Duration {
		took, _ := bench.time(bench.command, "build", "-select", selector+".sel", "-shadow", "."+selector, "-o", selector)
		return took
	}
	for _, rule := range []struct{ name, meaning, names string }{
		{"implements", "implements fmt.Stringer", "p1.Size.String"},
		{"reachable", "reachable p2.F0_0", "p2.F0_0\n    closures"},
		{"file", "file p3/f0.go", "p3.F0_*"},
		{"changed", "changed HEAD", "p0.Edited"},
	} {
		bench.write("meaning.sel", rule.meaning)
		bench.write("names.sel", rule.names)
		build("names")
		b.ReportMetric(build("meaning").Seconds(), rule.name+"-first-s")
		var meaning, names []time.Duration
		for range 7 {
			meaning, names = append(meaning, build("meaning")), append(names, build("names"))
		}
		b.ReportMetric(float64(median(meaning))/float64(median(names)), rule.name+"-x-names")
	}
}
