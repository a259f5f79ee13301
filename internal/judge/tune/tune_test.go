package tune

import (
	"math"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/model"
)

// report is of a program that takes a second without probes, which in trace mode cost 50 ns.
func report(mode string) *model.Report {
	r := &model.Report{Runs: 1, Processes: []model.Process{{Mode: mode, Elapsed: 1e9, ProbeCost: 12, TraceProbeCost: 40}}}
	for _, f := range []struct {
		name        string
		calls, each int64
	}{
		{"main.main", 1, 1e9}, {"app.request", 10_000, 100_000}, {"app.parse", 500_000, 1000},
		{"app.(*T).next", 4_000_000, 20}, {"app.rare", 1000, 5}, {"a scope", 2000, 5},
	} {
		row := model.Function{Site: &model.Site{Name: f.name, Scope: f.name == "a scope"}}
		row.Calls = model.Figure{Value: f.calls, Measured: true}
		if mode != "count" {
			row.Total = model.Figure{Value: f.calls * f.each, Measured: true}
		}
		r.Functions = append(r.Functions, row)
		r.Processes[0].Calls += f.calls
		r.Processes[0].Elapsed += 15 * f.calls
	}
	return r
}

func TestPlan(t *testing.T) {
	for _, mode := range []string{"count", "time"} {
		for _, c := range []struct {
			budget, after float64
			drops         string
		}{
			{0.5, 0.22565, ""},
			{0.05, 0.02565, "app.(*T).next "},
			{0.01, 0.00065, "app.(*T).next app.parse "},
			{0.0001, 0.0006, "app.(*T).next app.parse app.rare "},
		} {
			if mode == "count" && c.budget < 0.01 {
				// Without times, its thousand calls might each be long.
				c.after, c.drops = 0.00065, "app.(*T).next app.parse "
			}
			plan, err := New(report(mode), c.budget)
			if err != nil {
				t.Fatal(err)
			}
			drops := ""
			for _, drop := range plan.Drops {
				drops += drop.Name + " "
			}
			if drops != c.drops || math.Abs(plan.After.Overhead-c.after) > 1e-6 || plan.Fits() != (c.after <= c.budget) {
				t.Errorf("%s mode, budget %v: got %+v, want %q and %v", mode, c.budget, plan, c.drops, c.after)
			}
		}
	}
}

func TestApply(t *testing.T) {
	plan, err := New(report("time"), 0.05)
	if err != nil {
		t.Fatal(err)
	}
	const selector = "# mine\n[app ann]\n  *   # all\n      closures"
	want := selector + `

# Dropped by instrument tune, for a budget of 5%: the predicted overhead goes from 23% to 2.6%.
!app.(*T).next  # 4,000,000 calls of 20ns; its probes add 20%
`
	if got := plan.Apply(selector); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if got := plan.Apply(want); got != want {
		t.Errorf("tuning twice gives:\n%s", got)
	}
	if got := plan.Apply(want + "app.*\n"); strings.Count(got, "!app.") != 2 {
		t.Errorf("an exclusion that a later rule undoes is not repeated:\n%s", got)
	}
}

func TestIdleTimeHidesNoOverhead(t *testing.T) {
	r := report("time")
	p := &r.Processes[0]
	p.Ended, p.UserTime, p.Elapsed = true, p.Elapsed, 100*p.Elapsed
	if plan, err := New(r, 0.05); err != nil || !plan.OfCPU || math.Abs(plan.Before.Overhead-0.22565) > 1e-6 {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestQueueingMakesNoCallLong(t *testing.T) {
	r := report("time")
	next := &r.Functions[3]
	next.States.Time[model.Runnable], next.Total.Value = 1000e9, next.Total.Value+1000e9
	if plan, err := New(r, 0.05); err != nil || len(plan.Drops) != 1 || plan.Drops[0].Name != next.Name || plan.Drops[0].PerCall.Value != 20 {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestBaselineIsRefused(t *testing.T) {
	if _, err := New(report("baseline"), 0.05); err == nil || !strings.Contains(err.Error(), "baseline") {
		t.Errorf("got %v", err)
	}
}

// A budget stops counting the hottest functions early, so that they look rare.
func TestDropsWhatABudgetSwitchedOff(t *testing.T) {
	for _, narrowed := range []bool{false, true} {
		r := report("time")
		r.Functions[4].Throttled, r.Processes[0].Narrowed = "off", narrowed
		plan, err := New(r, 0.5)
		if err != nil {
			t.Fatal(err)
		}
		dropped := strings.Contains(plan.Apply("*"), "!app.rare  # the run's budget switched it off after 1,000 calls\n")
		if dropped == narrowed || dropped && plan.After.Calls != plan.Before.Calls-1000 {
			t.Errorf("narrowed %v: got %+v", narrowed, plan)
		}
	}
}
