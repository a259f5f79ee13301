package timeline

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// waitLevel stands in for the level of a wait, whose state then stands in for its site.
const waitLevel = -1

// A span is a call or a wait that is held by itself.
type span struct {
	who
	start, end     int64  // as measured
	duration, self int64  // compensated; of a wait, self is its waker
	usage          string // see packUsage
	level, site    int32
	serial         uint16            // tells it from neighbours that share a time stamp; 0 if it comes from another reading than the marks
	at, wokenAt    trace.BacktraceID // of a wait
	flags          uint8
}

// A preview adds up the short spans of one row that began in one slice of time.
type preview struct {
	row
	start, end  int64 // of the first span and the last
	count, time int64
}

// A row is one site on one level of a goroutine, or with an id of 0 of its group's shared track.
type row struct {
	id                        uint64
	group, track, level, site int32
}

// A sketch holds a range of time within a budget, and is made in one pass. It keeps the spans
// of at least its threshold, and adds up the others in previews. When it has too many spans the
// threshold rises, and when it has too many previews their slices of time grow.
// A caller is never shorter than its callee, so no span that reaches the threshold lacks its callers.
type sketch struct {
	*roster
	markSet
	from, to int64
	budget   Budget

	// samples is set for a page that cannot ask for more detail. It keeps some calls below the threshold, and its
	// budget is firm. Otherwise the threshold stays between finest and coarsest, and there the budget gives way.
	samples          *sampler
	finest, coarsest int64
	threshold        int64
	shift            int // a slice of time is 1<<shift nanoseconds
	spanRoom         int
	previewRoom      int
	omitted          int64 // calls that are neither kept nor in a preview

	spans    []span
	previews []preview
	latest   map[row]int32  // each row's last preview
	recent   [1 << 12]int32 // a cache of latest
	stops    []stop
}

// newSketch makes a sketch whose previews cut its time into between least and most slices.
func newSketch(r *roster, from, to int64, budget Budget, least, most int64) *sketch {
	s := &sketch{
		roster: r, markSet: newMarkSet(budget), from: from, to: to, budget: budget, latest: map[row]int32{},
		finest: sliceFor(to-from, most), coarsest: sliceFor(to-from, 2*least), previewRoom: budget.Previews,
		spanRoom: max(budget.Whole, withSlack(budget.Longest+budget.PerFunction+budget.Callers)),
	}
	s.shift = bits.TrailingZeros64(uint64(s.finest))
	return s
}

// sliceFor returns the least power of two that cuts a length into no more than so many slices.
func sliceFor(length, slices int64) int64 { return 1 << bits.Len64(uint64(max(length, 0)/slices)) }

// withSlack says how many things may gather before they are thinned to n again, so that thinning is rare.
func withSlack(n int) int { return max(n, n+n/4) }

func (s *sketch) slice() int64 { return 1 << s.shift }

// reserve allocates for about so many spans at once, since slices that grow leave more garbage than they hold.
func (s *sketch) reserve(spans int64) {
	const between = 1 << 13 // two calls of makeRoom
	if spans > int64(s.spanRoom) {
		s.previews = make([]preview, 0, s.previewRoom+s.spanRoom/4+between)
	}
	s.spans = make([]span, 0, min(spans, int64(s.spanRoom))+between)
}

func (s *sketch) overlaps(start, end int64) bool { return start <= s.to && end >= s.from }

// keeps must be asked about each goroutine's spans in the order in which they end.
func (s *sketch) keeps(one *span) bool {
	long := one.end-one.start >= s.threshold
	if s.samples != nil {
		return s.samples.keeps(one, long)
	}
	return long
}

func (s *sketch) addSpan(one *span) {
	if s.keeps(one) {
		s.spans = append(s.spans, *one)
	} else {
		s.demote(one, s.previewOwner(one.who))
	}
}

// demote puts a span in a preview of the goroutine with this id.
func (s *sketch) demote(one *span, id uint64) {
	s.addPreview(row{id: id, group: one.group, level: one.level, site: one.site}, one.start, one.end, 1, one.end-one.start)
}

// addPreview merges only with the row's last preview. Time mostly goes forward on a row, and two previews of one slice do no harm.
func (s *sketch) addPreview(r row, start, end, count, time int64) {
	slot := &s.recent[(uint32(r.id)*0x9e3779b1+uint32(r.group)*0x85ebca6b+uint32(r.level)*0xc2b2ae35+uint32(r.site)*0x27d4eb2f)>>20]
	at, known := *slot, true
	if int(at) >= len(s.previews) || s.previews[at].row != r {
		at, known = s.latest[r]
	}
	switch {
	case known && s.previews[at].start>>s.shift == start>>s.shift:
		p := &s.previews[at]
		p.start, p.end, p.count, p.time = min(p.start, start), max(p.end, end), p.count+count, p.time+time
	case s.samples != nil && (int(r.level) >= s.budget.PreviewRows || len(s.previews) >= s.previewRoom && s.slice() >= s.coarsest):
		s.omitted += count
		return
	default:
		at = int32(len(s.previews))
		s.previews, s.latest[r] = append(s.previews, preview{r, start, end, count, time}), at
	}
	*slot = at
}

// makeRoom is called after every few hundred additions.
func (s *sketch) makeRoom() {
	if len(s.spans) > s.spanRoom {
		s.thinSpans()
	}
	if len(s.previews) > s.previewRoom {
		s.thinPreviews()
	}
}

// finish gives up the slack, so that the sketch holds no more than its budget.
func (s *sketch) finish() {
	if len(s.spans) > s.budget.Whole {
		s.thinSpans()
	}
	s.thinPreviews()
	s.trimMarks()
}

func (s *sketch) thinSpans() {
	var lengths histogram
	for i := range s.spans {
		lengths[bucketOf(s.spans[i].end-s.spans[i].start)]++
	}
	threshold, long := lengths.thresholdFor(s.budget.Longest)
	if s.samples == nil {
		threshold = max(s.finest, min(threshold, s.coarsest))
	} else {
		// Where many calls are equally long, few reach the threshold. The samples get the room that they leave.
		s.samples.restart(s.spans, s.budget.PerFunction+s.budget.Longest-long, s.budget.Callers)
		defer s.samples.resume()
	}
	s.threshold = max(s.threshold, threshold)
	spans := s.spans
	s.spans = spans[:0] // adding never writes ahead of where this reads
	for i := range spans {
		s.addSpan(&spans[i])
	}
	s.spanRoom = max(s.spanRoom, withSlack(len(s.spans)))
}

func (s *sketch) thinPreviews() {
	if s.samples != nil {
		// Each thinning of the samples has added previews all over the range, which merge once they are in order.
		slices.SortFunc(s.previews, func(x, y preview) int { return cmp.Compare(x.start, y.start) })
		s.reslice(s.shift)
	}
	for withSlack(len(s.previews)) > s.previewRoom && s.slice() < s.coarsest {
		s.reslice(s.shift + 1)
	}
	if s.samples == nil {
		s.previewRoom = max(s.previewRoom, withSlack(len(s.previews)))
	}
}

func (s *sketch) reslice(shift int) {
	previews := s.previews
	s.shift, s.previews = shift, previews[:0] // merging never writes ahead of where this reads
	clear(s.latest)
	for _, p := range previews {
		s.addPreview(p.row, p.start, p.end, p.count, p.time)
	}
}

// A histogram counts lengths in buckets, of which each doubling has eight.
type histogram [62 * 8]int

func bucketOf(length int64) int {
	shift := max(0, bits.Len64(uint64(length))-4)
	return shift*8 + int(uint64(length)>>shift)
}

// thresholdFor returns the least edge of a bucket that no more than so many lengths reach, and how many do.
func (h *histogram) thresholdFor(most int) (threshold int64, count int) {
	for bucket, n := range slices.Backward(h[:]) {
		if count+n > most {
			shift := max(0, (bucket+1)/8-1)
			return int64(bucket+1-shift*8) << shift, count
		}
		count += n
	}
	return 0, count
}
