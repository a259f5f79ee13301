package summary

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// tick is the length of the steps in which the kernel may count CPU time. Less than that is not worth a note.
const tick = 10e6

// clockNotes say what kept calls off the CPU, or that the time running is not CPU time.
func clockNotes(r *model.Report) (notes []string) {
	running, descheduled := r.Usage.CPU().Value, r.Usage.States.Time[model.Descheduled]
	if wasKeptOffCPU(r) {
		limit, cause := combinedLimit(r), "other threads or processes had the CPU, or the process was stopped"
		stops := fmt.Sprintf("the container's limit of %s, for which the kernel stopped it in %s, for %s over all cores",
			limit.Allowance(), table.Plural(limit.Periods, "period"), table.FormatDuration(limit.Throttled))
		if r.CPULimited {
			cause = "the main cause is " + stops
		} else if limit.Throttled >= descheduled/10 {
			cause = "a part is due to " + stops + ", and otherwise " + cause
		}
		notes = append(notes, fmt.Sprintf("Calls were descheduled for %s, which is in their times but not in running: %s.", table.FormatDuration(descheduled), cause))
	}
	clockless := int64(len(lists.Where(r.Processes, func(p model.Process) bool { return p.Hooked && !p.ThreadClock })))
	if cpu := CPUTime(r); clockless > 0 && cpu > 0 && running > cpu+cpu/4+clockless*tick {
		notes = append(notes, fmt.Sprintf("Calls were running for %s, but got at most %s of CPU time: the rest went to other processes, or the process was stopped, which this log cannot tell from running.",
			table.FormatDuration(running), table.FormatDuration(cpu)))
	}
	return notes
}

// wasKeptOffCPU reports whether calls were descheduled for a tenth of their time on a P, or more.
func wasKeptOffCPU(r *model.Report) bool {
	descheduled := r.Usage.States.Time[model.Descheduled]
	return descheduled >= max(tick, (descheduled+r.Usage.CPU().Value)/10)
}

// isCPULimited reports whether the kernel's own count of what a limit cost covers half of that, or more.
func isCPULimited(r *model.Report) bool {
	return wasKeptOffCPU(r) && combinedLimit(r).Throttled >= r.Usage.States.Time[model.Descheduled]/2
}

// combinedLimit adds up the processes, and has the CPUs of the one that was stopped for longest.
// Processes of one host and run are taken to share their container, so only the largest count of theirs is used.
func combinedLimit(r *model.Report) (sum model.CPULimit) {
	type container struct {
		host string
		run  int
	}
	processes := slices.SortedStableFunc(slices.Values(r.Processes), func(a, b model.Process) int { return cmp.Compare(b.CPULimit.Throttled, a.CPULimit.Throttled) })
	for _, sharing := range lists.Groups(processes, func(p model.Process) container { return container{p.Host, p.Run} }) {
		limit := sharing[0].CPULimit
		sum.CPUs, sum.Periods, sum.Throttled = cmp.Or(sum.CPUs, limit.CPUs), sum.Periods+limit.Periods, sum.Throttled+limit.Throttled
	}
	return sum
}
