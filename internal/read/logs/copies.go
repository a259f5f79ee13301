package logs

import (
	"fmt"
	"slices"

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

// dropCopies closes every log but the fullest of each process. It returns the
// rest in their order, and a sentence for each copy.
func dropCopies(logs []trace.Log) (kept []trace.Log, notes []string) {
	fullestFirst := slices.Clone(logs)
	slices.SortStableFunc(fullestFirst, func(a, b trace.Log) int { return fullness(b.Process(), a.Process()) })
	chosen, standIn := map[identity][]*trace.Process{}, map[trace.Log]*trace.Process{}
	for _, log := range fullestFirst {
		p := log.Process()
		id := identityOf(p)
		if i := slices.IndexFunc(chosen[id], func(other *trace.Process) bool { return isSameProcess(p, other) }); i >= 0 {
			standIn[log] = chosen[id][i]
		} else {
			chosen[id] = append(chosen[id], p)
		}
	}
	for _, log := range logs {
		switch p, fullest := log.Process(), standIn[log]; {
		case fullest == nil:
			kept = append(kept, log)
		case p.Start.IsZero():
			// Two short runs of one program can write the same text.
			kept = append(kept, log)
			notes = append(notes, fmt.Sprintf("%s has the same text as %s. Neither says when it began, so both are counted; if one is a copy, leave it out.", p.Path, fullest.Path))
		default:
			notes = append(notes, copyNote(p, fullest))
			_ = log.Close()
		}
	}
	return kept, slices.Compact(notes)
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
