// Package bench writes Go's benchmark format, for benchstat and its kin: one
// result for each function and run.
package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
)

// Write writes BenchmarkElapsed, then BenchmarkFunc/NAME for each function, run by run.
func Write(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	runs, err := a.RunReports(ctx)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if goos, goarch, ok := strings.Cut(platform(a.Processes()), "/"); ok {
		fmt.Fprintf(out, "goos: %s\ngoarch: %s\n", escape(goos), escape(goarch))
	}
	fmt.Fprintln(out, "Unit calls assume=exact")
	names := benchmarkNames(runs)
	order := slices.SortedFunc(maps.Keys(names), func(a, b *model.Site) int { return strings.Compare(names[a], names[b]) })
	for _, site := range order {
		if site.Throttled != "" { // readers pass over such a line
			fmt.Fprintf(out, "# %s has partial figures, being throttled: %s\n", names[site], site.Throttled)
		}
	}
	for _, run := range runs {
		if !hasMode(run, "trace", "time", "count") {
			fmt.Fprintf(out, "BenchmarkElapsed/baseline\t1\t%d ns/op\n", run.Elapsed())
			continue
		}
		fmt.Fprintf(out, "BenchmarkElapsed\t1\t%d ns/op\n", run.Elapsed())
		figures := map[*model.Site]model.Figures{}
		for _, f := range run.Functions {
			figures[f.Site] = f.Figures
		}
		for _, site := range order {
			writeResult(out, names[site], figures[site], hasMode(run, "trace", "time"))
		}
	}
	return out.Flush()
}

// writeResult gives zeros for a function that the run did not call, so that benchstat sees the difference.
func writeResult(out io.Writer, name string, f model.Figures, timed bool) {
	fmt.Fprintf(out, "BenchmarkFunc/%s\t%d", name, max(1, f.Outermost))
	if f.Avg.Measured {
		fmt.Fprintf(out, "\t%d ns/op", f.Avg.Value)
	}
	// Sums of only some of the calls would pass for a gain.
	if f.Total.Measured && f.Lost == 0 || timed && f.Calls.Value == 0 {
		fmt.Fprintf(out, "\t%d total-ns\t%d self-ns", f.Total.Value, f.Self.Value)
	}
	fmt.Fprintf(out, "\t%d calls\n", f.Calls.Value)
}

func hasMode(run *model.Report, modes ...string) bool {
	return slices.ContainsFunc(run.Processes, func(p model.Process) bool { return slices.Contains(modes, p.Mode) })
}

// platform is empty unless all processes agree.
func platform(processes []model.Process) string {
	if slices.ContainsFunc(processes, func(p model.Process) bool { return p.Platform != processes[0].Platform }) {
		return ""
	}
	return processes[0].Platform
}

// benchmarkNames names the owner only where functions share a name.
func benchmarkNames(runs []*model.Report) map[*model.Site]string {
	names, users := map[*model.Site]string{}, map[string]int{}
	for _, run := range runs {
		for _, f := range run.Functions {
			if _, seen := names[f.Site]; !seen && f.Calls.Measured {
				names[f.Site] = escape(f.Name)
				users[f.Name]++
			}
		}
	}
	for site := range names {
		if users[site.Name] > 1 {
			names[site] += "/project=" + escape(site.Project) + "/author=" + escape(site.Author)
		}
	}
	return names
}

// escape writes as %XX what would end a name, and a final "-8", which would be read as GOMAXPROCS.
func escape(name string) string {
	dash := len(strings.TrimRight(name, "0123456789")) - 1
	var out strings.Builder
	for i, r := range name {
		if unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == '%' || r == '-' && i == dash && i < len(name)-1 {
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&out, "%%%02X", b)
			}
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
