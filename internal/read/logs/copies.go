package logs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/read/binlog"
	"github.com/instrument/instrument/internal/read/trace"
)

// An identity is what all the logs of one process share.
type identity struct {
	pid    int
	start  int64  // in microseconds, since RTL text has no more
	digest uint64 // only of text that does not say when it began
}

func identityOf(p *trace.Process) identity {
	if p.Start.IsZero() {
		return identity{pid: p.PID, digest: p.Digest}
	}
	return identity{pid: p.PID, start: p.Start.UnixMicro()}
}

// isSameProcess tells apart what only recordings can. Containers that start
// together often have the same process id.
func isSameProcess(a, b *trace.Process) bool {
	return a.IsText() || b.IsText() || a.Start.Equal(b.Start) && (a.Host == b.Host || a.Host == "" || b.Host == "")
}

// fullness puts the better of two logs of one process last.
func fullness(a, b *trace.Process) int {
	rank := func(p *trace.Process) []int64 {
		var calls int64
		for i := range p.Totals {
			calls += p.Totals[i].Calls
		}
		// Text is an export of the recording, with coarser times.
		return []int64{count(!p.IsText()), calls, count(!p.Damaged), count(p.Ended), -p.LostCalls, p.Elapsed}
	}
	return slices.Compare(rank(a), rank(b))
}

func count(is bool) int64 {
	if is {
		return 1
	}
	return 0
}

// dropCopies leaves one log of each process: the fullest, with the events that only earlier
// snapshots have. It returns those in their order, and says what became of the others.
func (o *opener) dropCopies() (kept []trace.Log, err error) {
	fullestFirst := slices.Clone(o.logs)
	slices.SortStableFunc(fullestFirst, func(a, b trace.Log) int { return fullness(b.Process(), a.Process()) })
	chosen, standIn, windows := map[identity][]trace.Log{}, map[trace.Log]trace.Log{}, map[trace.Log][]string{}
	for _, log := range fullestFirst {
		p := log.Process()
		id := identityOf(p)
		i := slices.IndexFunc(chosen[id], func(other trace.Log) bool { return isSameProcess(p, other.Process()) })
		if i < 0 {
			chosen[id] = append(chosen[id], log)
		} else if standIn[log] = chosen[id][i]; binlog.Adds(log, standIn[log]) {
			windows[standIn[log]] = append(windows[standIn[log]], p.Path)
		}
	}
	for _, log := range o.logs {
		switch p, fullest := log.Process(), standIn[log]; {
		case fullest == nil && len(windows[log]) > 0:
			merged, mergeErr := binlog.Merge(p.Path, windows[log]...)
			if err = errors.Join(err, mergeErr, log.Close()); mergeErr == nil {
				kept = append(kept, merged)
			}
		case fullest == nil:
			kept = append(kept, log)
		case p.Start.IsZero():
			// Two short runs of one program can write the same text.
			kept = append(kept, log)
			o.notes = append(o.notes, fmt.Sprintf("%s has the same text as %s. Neither says when it began, so both are counted; if one is a copy, leave it out.", p.Path, fullest.Process().Path))
		case slices.Contains(windows[fullest], p.Path):
			o.notes = append(o.notes, fmt.Sprintf("Read %s as an earlier part of %s: they are of one process, whose calls are counted once.", p.Path, fullest.Process().Path))
			_ = log.Close()
		case p.IsText() && isOverwritten(p.Elapsed, fullest.Process()):
			o.warnings = append(o.warnings, fmt.Sprintf("Left out %s: it has earlier events of the same process as %s, but text cannot be merged with a recording; read it alone.", p.Path, fullest.Process().Path))
			_ = log.Close()
		default:
			o.notes = append(o.notes, copyNote(p, fullest.Process()))
			_ = log.Close()
		}
	}
	o.notes = slices.Compact(o.notes)
	return kept, err
}

func isOverwritten(time int64, p *trace.Process) bool {
	return slices.ContainsFunc(p.Unkept, func(gap trace.Interval) bool { return gap.From < time && time < gap.To && gap.To < p.Elapsed })
}

func copyNote(dropped, kept *trace.Process) string {
	if dropped.Path == kept.Path {
		return fmt.Sprintf("%s holds process %d more than once; only its fullest copy is counted.", kept.Path, kept.PID)
	}
	what := "a copy"
	if fullness(dropped, kept) < 0 {
		what = "a less complete copy"
	}
	return fmt.Sprintf("Passed over %s: it is %s of the same process as %s, which is counted once.", dropped.Path, what, kept.Path)
}
