package model

import "github.com/instrument/instrument/internal/read/trace"

// A Line is what happened at one place, selected or not, with what that calls in the standard library.
type Line struct {
	Place
	Offset int `json:"offset,omitempty"` // from the first line of its function, if that is known
	Costs
	Growth *Growth `json:"growth,omitempty"` // if its live bytes grow from collection to collection

	Standard bool `json:"standard,omitempty"` // its stacks have no frame outside the standard library
	// AllocsAtMost is that of its function's Site: probes may have caused some of its bytes.
	AllocsAtMost bool `json:"allocs_at_most,omitempty"`
}

// Costs are the figures of a line, of a stack, or of all of them. Waits are exact; the rest is estimated from samples.
type Costs struct {
	CPU     Figure `json:"cpu_ns,omitzero"`
	Samples int64  `json:"samples,omitempty"` // that CPU rests on

	Wait   Figure `json:"wait_ns,omitzero"`  // summed over goroutines, and with the waits that had not ended
	Idle   int64  `json:"idle_ns,omitempty"` // the part of Wait that is for the next piece of work
	Open   int64  `json:"open_ns,omitempty"` // the part of Wait that had not ended when the log does
	Waits  int64  `json:"waits,omitempty"`
	States States `json:"states,omitzero"` // of Wait

	Bytes  Figure `json:"bytes,omitzero"` // allocated on the heap, freed since or not
	Allocs int64  `json:"allocs,omitempty"`

	// What was allocated here and still alive, at each process's last collection and at its largest.
	// A collection does not know who allocated, so -root and -goroutine leave these unmeasured.
	Live        Figure `json:"live_bytes,omitzero"`
	LiveObjects int64  `json:"live_objects,omitempty"`
	Peak        Figure `json:"peak_bytes,omitzero"`
	PeakObjects int64  `json:"peak_objects,omitempty"`
}

// HeldUp returns the waiting that is not idleness.
func (c *Costs) HeldUp() int64 { return c.Wait.Value - c.Idle }

// Blocked returns the waiting less that for a P and for the collector, which no line is to blame for.
func (c *Costs) Blocked() int64 { return c.Wait.Value - c.States.Time[Runnable] - c.States.Time[GC] }

// Add includes more. A figure is measured if it is in either.
func (c *Costs) Add(more *Costs) {
	c.CPU.Add(more.CPU)
	c.Wait.Add(more.Wait)
	c.Bytes.Add(more.Bytes)
	c.Live.Add(more.Live)
	c.Peak.Add(more.Peak)
	c.States.add(&more.States)
	c.Samples, c.Idle, c.Open, c.Waits = c.Samples+more.Samples, c.Idle+more.Idle, c.Open+more.Open, c.Waits+more.Waits
	c.Allocs, c.LiveObjects, c.PeakObjects = c.Allocs+more.Allocs, c.LiveObjects+more.LiveObjects, c.PeakObjects+more.PeakObjects
}

// A Growth is a rise of live bytes that is beyond the noise of sampling, and had not levelled off.
type Growth struct {
	From        int64 `json:"from_bytes"`
	To          int64 `json:"to_bytes"`
	Duration    int64 `json:"duration_ns"`
	Collections int64 `json:"collections"` // that it took
}

// A Profile is the whole of which Report.Lines are shares.
type Profile struct {
	// Costs add up all lines, hidden ones included, and Unplaced.
	Costs
	Unplaced Costs `json:"unplaced,omitzero"` // of stacks that the log had no room for

	// The rest of the processes' CPU time.
	RuntimeCPU   int64 `json:"runtime_cpu_ns,omitempty"`   // the scheduler, and background collection
	CollectorCPU int64 `json:"collector_cpu_ns,omitempty"` // the part of RuntimeCPU that is collection
	ProbeCPU     int64 `json:"probe_cpu_ns,omitempty"`
	// UnsampledCPU is what the system charged beyond all samples. It is unmeasured if the lines are of a part of the run.
	UnsampledCPU Figure `json:"unsampled_cpu_ns,omitzero"`

	// Partial says that events are missing, so that CPU, waits and bytes are only those of the time that the logs kept.
	Partial bool `json:"partial,omitempty"`

	Heaps []Heap `json:"heaps,omitempty"` // of the processes that had a collection
	// GoroutineStacks are those of the goroutines that were alive at the end, most bytes first.
	GoroutineStacks []GoroutineStacks `json:"goroutine_stacks,omitempty"`

	// Stacks are what the lines are made of, and the runtime's own.
	Stacks []Stack `json:"-"`
}

// A Heap is the live memory of one process.
type Heap struct {
	Process int    `json:"process"` // index into Report.Processes
	Last    Census `json:"last"`
	Peak    Census `json:"peak"`
}

// A Census is the live memory at one collection.
type Census struct {
	Time       int64 `json:"time_ns"`
	Cycle      int64 `json:"cycle"`
	Bytes      int64 `json:"bytes"`        // estimated from samples
	Marked     int64 `json:"marked_bytes"` // the runtime's exact figure, which includes all that was allocated during the collection
	StackBytes int64 `json:"stack_bytes"`  // of all goroutines; exact
}

// GoroutineStacks add up the stacks of the goroutines that were started at one place.
type GoroutineStacks struct {
	Origin     Location `json:"origin,omitzero"` // zero for the main goroutine
	Goroutines int64    `json:"goroutines"`
	Bytes      int64    `json:"bytes"`
}

// A Stack is the costs of one backtrace of one process.
type Stack struct {
	*trace.Backtrace
	Program string // for PlaceOf
	Site    *Site  // of the function at its place
	Runtime bool   // it has only the Go runtime's frames, and so belongs to no line
	System  bool   // it is inside a system call, or a selected function of system code
	Costs
}
