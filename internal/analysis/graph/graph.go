package graph

import (
	"cmp"
	"math"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/paged"
)

// A Goroutine is a process, by its index among the logs, and an id within it.
type Goroutine = calls.GoroutineKey

// A Point is a time on a goroutine. All times in a graph are on the logs' common clock.
type Point struct {
	Goroutine Goroutine
	Time      int64
}

// A SegmentID numbers the segments of all goroutines from 1, as they are read.
type SegmentID int64

// These two stand for times that no segment holds.
const (
	// Nowhere is any time on a goroutine that has had no event.
	Nowhere SegmentID = 0
	// Ongoing is the time after a goroutine's last segment; see [Graph.Ongoing].
	Ongoing SegmentID = -1
)

// Always is when a goroutine's first segment begins. That one stands for all time before its first event.
const Always = math.MinInt64

// A Segment is a span of time in which a goroutine's innermost call and its state stayed the same.
type Segment struct {
	From, To int64
	// Previous is the goroutine's segment before this one. Skip is two to the power of
	// Level segments back, so that any earlier one is a few skips away.
	Previous, Skip SegmentID
	Task           TaskID

	detail int64 // its meaning depends on Ending
	waker  int32 // the distance from this segment to one of the waker's, near the wake-up; or 0

	Spot   Spot
	Sample Spot // of a CPU sample that was taken in it, or 0
	State  trace.State
	Ending Ending
	Level  uint8
	// Again marks a wait that repeats the goroutine's last Woken one, after which it did next to nothing. Locks aside.
	Again bool
}

// An Ending says what ended a segment, where there is more to know about that.
type Ending uint8

// The endings.
const (
	Plain     Ending = iota
	Returned         // a call inside a root call ended; see Segment.ProbeCost
	Woken            // another goroutine ended the wait, or started this goroutine; see Graph.Waker
	Received         // a Receive; see Segment.Work
	Took             // the goroutine took a job from a channel; see Segment.Work
	TimedOut         // a timer ended a wait for something else; see Segment.Asked
	Released         // it released a lock that others waited for; see Graph.EarlierHolders
	Delivered        // a read followed the wait; see Graph.LinkOf
	Arrived          // a read or a Heard began a job; likewise
)

// ProbeCost is what the probes added to the self time of the call that ends a Returned segment.
func (s *Segment) ProbeCost() int64 { return s.detail }

// Work is the task that begins at the end of a Received, Took or Arrived segment. For a Delivered one it stands for the read.
func (s *Segment) Work() TaskID { return TaskID(s.detail) }

// Asked is the goroutine that was to end a TimedOut or Plain wait: the last that the waiter started or sent to. Its ID is 0 if there is none.
func (s *Segment) Asked() Goroutine { return goroutineIn(s.detail) }

// Options say how a graph is built. The zero value reads the logs whole.
type Options struct {
	// Window is what Read asks of each log, on the common clock.
	Window trace.Window
	// Creators names the functions that hold go statements. With it, an inferred start begins
	// no later than the last nanosecond of the parent's latest call of that function.
	Creators map[string]bool
	// Follows, if set, chooses the Sends and Receives that are paired.
	Follows func(key string, time int64) bool

	// Memory is how many bytes of segments are kept off the disk, and MaxQueued
	// how many Sends may wait. With 0 they have their defaults.
	Memory, MaxQueued int
}

// defaultMemory is the default of Options.Memory.
const defaultMemory = 64 << 20

// A Graph holds the part of the wait graph that its visitor may still look at. It must be closed.
type Graph struct {
	sel       *calls.Selection
	options   Options
	processes []*process // by index; nil until the log is opened

	segments     *paged.Array[Segment] // by SegmentID
	segmentCount SegmentID
	// retired holds the last segment of each goroutine that is no longer live, by slotOf.
	retired *paged.Array[SegmentID]
	// handoffs holds the edge that began each task that follows a Receive, a job or a read, by TaskID.
	handoffs *paged.Array[Link]
	floor    int64 // nobody will look at what ended before this time
	acts     acts

	wheres []Where // by Spot; the first stands for none
	spots  map[Where]Spot

	taskCount, rootCount TaskID
	// Overflow counts the Sends that were given up because too many waited.
	Overflow int64
	// Apart counts the logs that talk, and were not read together with all others of their time.
	Apart int
}

// New returns an empty graph, for [Graph.Read] or [Graph.Scan] to build once.
func New(sel *calls.Selection, options Options) *Graph {
	options.Memory, options.MaxQueued = cmp.Or(options.Memory, defaultMemory), cmp.Or(options.MaxQueued, MaxQueued)
	g := &Graph{
		sel: sel, options: options, processes: make([]*process, len(sel.Processes)), wheres: make([]Where, 1), spots: map[Where]Spot{},
		retired: paged.New[SegmentID](options.Memory / 8),
	}
	g.reset()
	return g
}

// reset gives the graph an empty past.
func (g *Graph) reset() {
	g.segments, g.handoffs, g.floor = paged.New[Segment](g.options.Memory), paged.New[Link](g.options.Memory/8), Always
	g.acts = acts{by: map[Goroutine]*actTimes{}, since: Always}
	g.segments.Spent = func(page *[paged.PageLength]Segment) bool {
		for i := len(page) - 1; i >= 0; i-- {
			if page[i].To >= g.floor {
				return false
			}
		}
		return page[len(page)-1] != Segment{} // else it is still being filled
	}
	g.handoffs.Spent = func(page *[paged.PageLength]Link) bool {
		for i := len(page) - 1; i >= 0; i-- {
			if page[i].Received >= g.floor {
				return false
			}
		}
		return true
	}
}

// Close drops the temporary files.
func (g *Graph) Close() {
	g.segments.Close()
	g.handoffs.Close()
	g.retired.Close()
}

func (g *Graph) err() error { return cmp.Or(g.segments.Err(), g.handoffs.Err(), g.retired.Err()) }

// Forget promises that nobody will look at what ended before a time.
func (g *Graph) Forget(before int64) { g.floor = max(g.floor, before) }

// Floor returns the latest time that Forget was given.
func (g *Graph) Floor() int64 { return g.floor }

// HasPlaces reports whether a process's segments have places, and its locks and jobs are followed.
func (g *Graph) HasPlaces(process int) bool { return g.processes[process].hasPlaces }

// Talks reports whether a process's reads and writes are joined to those of the logs.
func (g *Graph) Talks(process int) bool { return g.processes[process].talks }

// Busy returns the state of a process's goroutines outside waits: Running, or Unknown in a log without hooks.
func (g *Graph) Busy(process int) trace.State { return g.processes[process].busy }

// At returns a segment, which is valid until the graph is next asked for anything.
func (g *Graph) At(id SegmentID) *Segment { return g.segments.At(int64(id)) }

// PageLength is how many segments with consecutive ids are stored together.
const PageLength = paged.PageLength

// Page returns the page that holds a segment if that is quick, and else nil. It is valid as long as the result of At.
func (g *Graph) Page(id SegmentID) *[PageLength]Segment { return g.segments.Page(int64(id)) }

// Find returns the segment that holds the nanosecond before a point, or Ongoing, or Nowhere.
func (g *Graph) Find(p Point) SegmentID {
	at := g.lastOf(p.Goroutine)
	if at == Nowhere {
		return Nowhere
	}
	if g.At(at).To < p.Time {
		return Ongoing
	}
	return g.Back(at, p.Time)
}

// FindNear is Find, and quicker if near is a segment of the goroutine that ends soon after the point.
func (g *Graph) FindNear(p Point, near SegmentID) SegmentID {
	if near > Nowhere && g.At(near).To >= p.Time {
		return g.Back(near, p.Time)
	}
	return g.Find(p)
}

// Back returns the segment that holds the nanosecond before a time, among a given one and those before it.
func (g *Graph) Back(at SegmentID, time int64) SegmentID {
	// The segment is usually near, and a look at a far one misses the processor's cache. So skips start short.
	for s, longest := g.At(at), uint8(2); s.From >= time && s.Previous != Nowhere; longest = min(longest+1, 64) {
		previous := s.Previous
		if skip := s.Skip; s.Level > 0 && s.Level <= longest && skip != Nowhere {
			if at, s = skip, g.At(skip); s.To >= time {
				continue
			}
		}
		at, s = previous, g.At(previous)
	}
	return at
}

// Ongoing describes the time from a goroutine's last segment, but no earlier than from, up to a
// point at which it woke or started another goroutine. It has logged no wait since, so
// it was running, unless the log may lack its waits.
func (g *Graph) Ongoing(from int64, p Point) Segment {
	process, id := g.processes[p.Goroutine.Process], g.lastOf(p.Goroutine)
	last := g.At(id)
	s := Segment{From: max(from, last.To), To: p.Time, Previous: id, Task: last.Task, Spot: last.Spot, State: process.busy}
	if live := process.live.Get(p.Goroutine.ID); live != nil {
		s.Task, s.Spot = live.task, live.spot()
	}
	if process.Damaged || process.gaps.wholeUntil(s.From) < s.To {
		s.State = trace.Unknown
	}
	return s
}

// SegmentAt describes what Find or Waker returned for a point.
func (g *Graph) SegmentAt(p Point, at SegmentID) Segment {
	if at == Ongoing {
		return g.Ongoing(p.Time, p)
	}
	return *g.At(at)
}

// TaskAt returns the task that a goroutine was in just before a point, or 0.
func (g *Graph) TaskAt(p Point) TaskID { return g.ShareOf(g.SegmentAt(p, g.Find(p)).Task, p.Time) }

// Waker follows an edge backwards from the end of a Woken segment. It returns the
// goroutine at the other end, of whatever process, and where that one was, as Find would.
func (g *Graph) Waker(id SegmentID) (Goroutine, SegmentID) {
	s := g.At(id)
	waker, near := Point{goroutineIn(s.detail), s.To}, Nowhere
	if s.waker != 0 {
		near = id + SegmentID(s.waker)
	}
	at := g.FindNear(waker, near)
	if at != near {
		g.At(id).noteWaker(id, at)
	}
	return waker.Goroutine, at
}

func (s *Segment) noteWaker(own, wakers SegmentID) {
	if distance := int32(wakers - own); wakers > Nowhere && own+SegmentID(distance) == wakers {
		s.waker = distance
	}
}

func (g *Graph) lastOf(who Goroutine) SegmentID {
	if live := g.processes[who.Process].live.Get(who.ID); live != nil {
		return live.last
	}
	return *g.retired.At(slotOf(who.Process, who.ID))
}

// idBits is how many bits of a slot a goroutine's id has.
const idBits = 48

// slotOf is an index into a sparse array that all processes share. It also packs a goroutine into a segment.
func slotOf(process int, n uint64) int64 { return int64(process)<<idBits | int64(n%(1<<idBits)) }

func goroutineIn(slot int64) Goroutine {
	return Goroutine{Process: int(slot >> idBits), ID: uint64(slot) % (1 << idBits)}
}
