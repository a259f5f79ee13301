package diff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/nearest"
)

// Per returns the side with every figure divided by the calls of the named function, run by run.
// If the name is a benchmark's, it returns only that benchmark and those below it, by their iterations.
func (s *Side) Per(name string) (*Side, error) {
	out := *s
	if slices.ContainsFunc(s.benchmarks(), func(id benchmarkID) bool { return id.isNamed(name) }) {
		out.onlyBenchmark = name
		return &out, nil
	}
	if s.lacksIterations() && strings.HasPrefix(name, "Benchmark") {
		return nil, fmt.Errorf("-per %s: %s", name, s.whyNoIterations())
	}
	function, err := s.findFunction(name)
	if err != nil {
		return nil, fmt.Errorf("-per %s: %w", name, err)
	}
	out.perFunction, out.runs = function, nil
	for i, r := range s.runs {
		divided := *r
		divided.per, divided.rounds = r.callsOf(function), 1
		if divided.per == 0 {
			return nil, fmt.Errorf("-per %s: run %d of %s never calls %s", name, i+1, s.name, function)
		}
		out.runs = append(out.runs, &divided)
	}
	return &out, nil
}

func (s *Side) findFunction(spelling string) (string, error) {
	var known []string
	found, matches := map[string]bool{}, names.Matcher(spelling)
	for _, report := range s.reports {
		for _, f := range report.Functions {
			if known = append(known, f.Name); f.Calls.Value > 0 && model.Matches(f.Site, matches) {
				if found[f.Name] = true; f.Throttled == model.ThrottledOff {
					return "", fmt.Errorf("a budget switched %s off in %s, so its calls are not known", f.Name, s.name)
				}
			}
		}
	}
	for _, id := range s.benchmarks() {
		known = append(known, id.name)
	}
	switch all := slices.Sorted(maps.Keys(found)); {
	case found[spelling]:
		return spelling, nil
	case len(all) == 1:
		return all[0], nil
	case len(all) > 1:
		return "", fmt.Errorf("%s has %d functions of that name; choose one, such as %s or %s", s.name, len(all), all[0], all[1])
	}
	hint := ""
	if near := nearest.Names(spelling, known, nearest.Slip(spelling)); len(near) > 0 {
		hint = "; did you mean " + strings.Join(near, " or ") + "?"
	}
	return "", fmt.Errorf("%s has no calls of such a function, and no such benchmark%s", s.name, hint)
}

func (r *run) callsOf(function string) (calls float64) {
	for _, t := range r.Functions {
		if t.Name == function {
			calls += float64(t.Calls.Value)
		}
	}
	return calls
}

// divisor is what the run's figures are divided by.
func (r *run) divisor() float64 { return cmp.Or(r.per, 1) }

// A scale says what a pair's figures are given for.
type scale struct {
	unit string // such as "iteration of BenchmarkSort"; empty for a whole run
	// typical is how many of those a run has, on the side with fewer. What is too
	// little to tell in a whole run is that many times less in one of them.
	typical float64
	// uneven says that the runs have different numbers of them, so that what is done just once
	// in a round gets different shares. The greatest such share is once.
	uneven bool
	once   float64
}

func (p *pair) scaleBy(unit string) {
	p.scale = scale{unit: unit, typical: math.Inf(1)}
	for _, side := range p.sides {
		for _, r := range side.runs {
			p.once = max(p.once, r.rounds/r.divisor())
		}
		p.typical = min(p.typical, max(1, median(lists.Map(side.runs, (*run).divisor))))
	}
	runs := slices.Concat(p.sides[0].runs, p.sides[1].runs)
	p.uneven = slices.ContainsFunc(runs, func(r *run) bool { return r.divisor() != runs[0].divisor() })
}

// unevenShare is how much a count may differ because the last pass over some inputs was not complete.
const unevenShare = 0.01

// allowForUneven keeps a difference in the number of iterations from passing for one in calls.
func (p *pair) allowForUneven(calls *Change) {
	isFraction := func(n float64) bool { return n != math.Trunc(n) }
	if !p.uneven || !slices.ContainsFunc(calls.before, isFraction) && !slices.ContainsFunc(calls.after, isFraction) {
		return
	}
	var inRound [2]float64
	several := false
	for i, values := range [2][]float64{calls.before, calls.after} {
		var counts []float64
		for j, r := range p.sides[i].runs {
			counts, several = append(counts, math.Round(values[j]*r.per)/r.rounds), several || r.rounds > 1
		}
		inRound[i] = median(counts)
	}
	calls.floor = max(unevenShare*calls.Old.Median, p.once)
	if inRound[0] == inRound[1] && (several || min(calls.Old.Median, calls.New.Median) < 1) {
		calls.floor = math.Inf(1) // these calls set a round up
	}
	calls.Significant = calls.Significant && math.Abs(calls.delta()) > calls.floor
}
