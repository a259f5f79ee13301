package timeline

import "math/bits"

// finestSlices is how many slices a run is cut into, if the budget allows.
const finestSlices = 1 << 16

// A preview adds up the calls of one site on one row that began in one slice of time.
type preview struct {
	previewKey
	start, end  int64 // of the first call and the last
	calls, time int64
}

type previewKey struct{ lane, level, site, slice int32 }

// A previewSet stays within its budget by doubling the length of the slices.
type previewSet struct {
	all     []preview
	index   map[previewKey]int32
	shift   int // a slice is 1<<shift nanoseconds
	widest  int // the shift at which it is the whole run
	budget  Budget
	omitted int64
}

func newPreviewSet(elapsed int64, budget Budget) *previewSet {
	return &previewSet{
		index: map[previewKey]int32{}, budget: budget,
		shift: bits.Len64(uint64(elapsed / finestSlices)), widest: bits.Len64(uint64(elapsed)),
	}
}

// add takes a call, and the time from which its process's slices count.
func (set *previewSet) add(c *call, origin int64) {
	for len(set.all) >= set.budget.Previews && set.shift < set.widest {
		set.coarsen()
	}
	key := previewKey{c.lane, c.level, c.site, int32(max(0, c.start-origin) >> set.shift)}
	if int(c.level) >= set.budget.PreviewRows || !set.merge(preview{key, c.start, c.end, 1, c.end - c.start}) {
		set.omitted++
	}
}

func (set *previewSet) merge(p preview) bool {
	if i, ok := set.index[p.previewKey]; ok {
		into := &set.all[i]
		into.start, into.end = min(into.start, p.start), max(into.end, p.end)
		into.calls += p.calls
		into.time += p.time
		return true
	}
	if len(set.all) >= set.budget.Previews {
		return false
	}
	set.index[p.previewKey] = int32(len(set.all))
	set.all = append(set.all, p)
	return true
}

func (set *previewSet) coarsen() {
	old := set.all
	set.shift++
	set.all = old[:0] // merging never writes ahead of where it reads
	clear(set.index)
	for _, p := range old {
		p.slice >>= 1
		set.merge(p)
	}
}
