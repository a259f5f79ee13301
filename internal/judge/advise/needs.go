package advise

import (
	"cmp"
	"strings"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/model"
)

// A need returns why a dataset does not meet it, in words that follow "because", or "" if it does.
type need func(*dataset) string

// An absence stands for a value that a dataset does not hold. Rules never see one.
type absence struct {
	starlark.NoneType
	reason string
}

func when(lacks need, get getter) getter {
	return func(d *dataset) starlark.Value {
		if reason := lacks(d); reason != "" {
			return absence{reason: reason}
		}
		return get(d)
	}
}

func unless(holds bool, reason string) string {
	if holds {
		return ""
	}
	return reason
}

func counted(d *dataset) string {
	return unless(d.process.Mode != "baseline", "baseline mode records no calls")
}

func timed(d *dataset) string {
	return cmp.Or(counted(d), unless(d.process.Timed(), "count mode records no times"))
}

func traced(d *dataset) string {
	return cmp.Or(timed(d), unless(d.process.Mode == "trace", "time mode records no single calls"))
}

func hooked(d *dataset) string {
	reason := "the log has no states or allocations"
	if d.process.NoHooks != "" {
		reason += " (" + d.process.NoHooks + ")"
	}
	return cmp.Or(timed(d), unless(d.process.Hooked, reason))
}

func tells(state model.State) need {
	return func(d *dataset) string {
		return cmp.Or(hooked(d), unless(state != model.Descheduled || d.process.ThreadClock, "the log does not tell descheduled from running"))
	}
}

func split(d *dataset) string {
	return cmp.Or(timed(d), unless(d.report.System != nil, "the program was built without -system"))
}

func probed(d *dataset) string {
	return cmp.Or(counted(d), unless(d.process.ProbeCost > 0, "the log does not say what a probe costs"))
}

func sampled(d *dataset) string {
	return unless(d.report.Samples != nil, "the run was made without -sample")
}

func placed(d *dataset) string {
	return cmp.Or(hooked(d), unless(d.process.HasPlaces, "the log is of a format that has no lines"))
}

func profiled(d *dataset) string { return cmp.Or(timed(d), sampled(d)) }

func surveyed(d *dataset) string {
	return cmp.Or(placed(d), unless(d.report.Profile != nil && len(d.report.Profile.Heaps) > 0, "the garbage collector never ran"))
}

func cpuIsKnown(d *dataset) string {
	return unless(d.process.UserTime+d.process.SystemTime > 0, "the log does not hold the process's CPU time")
}

func limited(d *dataset) string {
	return unless(d.process.CPULimit.CPUs > 0, "the log knows of no CPU limit")
}

// An inquiry notes how a rule fared in asking for figures.
type inquiry struct {
	answered bool
	lacked   []string // why it was not answered
	declined []string // what it told run.skip
}

const maxReasons = 5

// obstacle returns why the rule could not run, or "" if it could.
func (i *inquiry) obstacle() string {
	if len(i.declined) > 0 || i.answered {
		return strings.Join(i.declined, ", and ")
	}
	return strings.Join(i.lacked, ", and ")
}
