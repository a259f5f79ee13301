package binlog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// A flight recorder's snapshots hold chunks that its later logs have overwritten. Chunks are
// numbered in each lane, so they can be put back, and the windows then read as islands.

// Adds reports whether a log has events that the latest log of the same process has overwritten.
func Adds(earlier, latest trace.Log) bool {
	old, isBinary := earlier.(*log)
	now, isBinaryToo := latest.(*log)
	if !isBinary || !isBinaryToo || now.events.status.Mode != logformat.Trace {
		return false
	}
	kept := windowsOf(now.events.islands, now.events.from, now.events.to)
	return slices.ContainsFunc(windowsOf(old.events.islands, old.events.from, min(old.events.to, old.events.last+1)), func(w island) bool {
		return w.from < now.events.from && !slices.ContainsFunc(kept, func(k island) bool { return k.from <= w.from && w.to <= k.to })
	})
}

func windowsOf(islands []island, from, to uint64) []island {
	return append(slices.Clone(islands), island{from: from, to: to})
}

// Merge opens the latest log of a process with the events of earlier ones. Each event is read once.
func Merge(latest string, earlier ...string) (trace.Log, error) {
	return merge(checkAll, latest, earlier)
}

func merge(how opening, latest string, earlier []string) (_ trace.Log, err error) {
	found, stored, err := readLayout(latest, how)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = found.source.close()
		}
	}()
	chunks, windows := slices.Concat(stored.lanes...), windowsOf(stored.islands, stored.from, stored.to)
	for i, path := range earlier {
		old, its, err := readLayout(path, checkAll)
		if err != nil {
			return nil, err
		}
		found.source.earlier = append(found.source.earlier, old.source)
		for _, c := range slices.Concat(its.lanes...) {
			c.offset += int64(i+1) * fileSpan
			chunks = append(chunks, c)
		}
		known := readFacts(old, its)
		stored.damaged = stored.damaged || known.process.Damaged
		windows = append(append(windows, its.islands...), island{from: its.from, to: min(its.to, known.last+1, stored.to), open: known.goroutines})
	}
	windows = unite(windows)
	stored.lanes, stored.islands, stored.from = lanesOf(chunks), windows[:len(windows)-1], windows[len(windows)-1].from
	return interpret(found, stored)
}

// unite returns, in order, the stretches of time that the windows cover.
func unite(windows []island) (united []island) {
	slices.SortFunc(windows, func(a, b island) int { return cmp.Compare(a.from, b.from) })
	for _, w := range windows {
		switch last := len(united) - 1; {
		case last < 0 || w.from >= united[last].to:
			united = append(united, w)
		case w.to > united[last].to:
			united[last].to, united[last].open = w.to, w.open
		}
	}
	return united
}

// lanesOf keeps the longest copy of each chunk, since a buffer was still being filled.
func lanesOf(chunks []chunk) (lanes [][]chunk) {
	slices.SortStableFunc(chunks, func(a, b chunk) int { return cmp.Or(cmp.Compare(a.Serial, b.Serial), cmp.Compare(b.length, a.length)) })
	byLane := map[uint32][]chunk{}
	for _, c := range chunks {
		if lane := byLane[c.lane]; len(lane) == 0 || lane[len(lane)-1].Serial != c.Serial {
			byLane[c.lane] = append(lane, c)
		}
	}
	for _, lane := range slices.Sorted(maps.Keys(byLane)) {
		lanes = append(lanes, byLane[lane])
	}
	return lanes
}
