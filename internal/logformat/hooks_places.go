package logformat

// MaxFrames is the depth of the deepest stack, inlined calls not counted.
const MaxFrames = 64

// A RawStack is the addresses of a goroutine's calls, innermost first. Each lies inside its instruction.
type RawStack struct {
	Hash   uint64
	Length int
	PCs    [MaxFrames]uintptr
}

// HashFrame adds the next address to the Hash of a RawStack.
//
//go:nosplit
func HashFrame(hash uint64, pc uintptr) uint64 { return (hash + uint64(pc)) * CountStep }

// MaxStacks bounds the ids of the stacks that the hooks take. Id 0 stands for an unknown stack.
const MaxStacks = 1 << 16

// Places finds what the log already knows of a stack or an address. The recorder adds to its
// open hash tables under a lock, and never fills them. The hooks read them without the lock.
type Places struct {
	Stacks [2 * MaxStacks]uint64 // the high bits of a hash, and in the low bits the id
	Codes  [1 << 16]Code
	// Recent spares the hooks those large tables, in which each entry in use tends to have a page to itself. An entry
	// has the high bits of a hash of frames, then Timed for a line that takes a lock, and in the low bits a stack.
	Recent [1 << 12]uint64
	// Contended is set, by its stack, for a line whose lock has had a waiter.
	Contended [MaxStacks]bool
}

// A Code is what is known of one address. Any field may still be 0.
type Code struct {
	PC     uintptr
	First  uint32 // the first of its TagLocation records, whose ids follow each other
	Stack  uint16 // the stack that consists of it alone
	Frames uint8  // the number of those records
	Owner  CodeOwner
}

// CodeOwner says whose an address is.
type CodeOwner uint8

// The owners.
const (
	StandardCode CodeOwner = 1 + iota
	UserCode               // some function there, inlined or not, is outside the standard library
)

// StackSlot returns the entry for a hash, or else the free one where that belongs.
//
//go:nosplit
func (p *Places) StackSlot(hash uint64) *uint64 {
	for i := hash ^ hash>>47; ; i++ {
		if slot := &p.Stacks[i%uint64(len(p.Stacks))]; *slot == 0 || (*slot^hash)/MaxStacks == 0 {
			return slot
		}
	}
}

// KnownStack returns the id of the stack with that hash. A stack that the log had no room for is known too, as 0.
//
//go:nosplit
func (p *Places) KnownStack(hash uint64) (id uint32, ok bool) {
	entry := *p.StackSlot(hash) // another thread may have filled a free slot since
	return uint32(entry % MaxStacks), entry != 0 && (entry^hash)/MaxStacks == 0
}

// Timed marks in Places.Recent a line whose lock has had a waiter.
const Timed = MaxStacks

// Recall returns what Recent has for a hash: a stack, and perhaps Timed. It is 0 if that has nothing.
//
//go:nosplit
func (p *Places) Recall(hash uint64) uint32 {
	if entry := p.Recent[hash>>52]; (entry^hash)/(2*Timed) == 0 {
		return uint32(entry % (2 * Timed))
	}
	return 0
}

// Remember puts a value in Recent, in the place of whatever was there.
//
//go:nosplit
func (p *Places) Remember(hash uint64, value uint32) {
	p.Recent[hash>>52] = hash/(2*Timed)*(2*Timed) | uint64(value)
}

// CodeSlot returns the entry for an address, or else the free one where that belongs.
//
//go:nosplit
func (p *Places) CodeSlot(pc uintptr) *Code {
	for i := uint16(uint64(pc) * CountStep >> 48); ; i++ {
		if slot := &p.Codes[i]; slot.PC == pc || slot.PC == 0 {
			return slot
		}
	}
}

// A Source is one function at an address.
type Source struct {
	Function, File  string
	Line, StartLine int
	Inlined         bool // in the function at the next depth
	Wrapper         bool // the compiler made it up
}

// Samples holds CPU samples from the signal's handler, which can take no lock, until a hook or a probe logs them.
type Samples struct {
	// Owners has for each slot 0 if it is free, or the id of a goroutine, or one of the values below.
	Owners  [1024]uint64
	Slots   [1024]RawSample
	Reach   uint32 // no slot from here on has ever been used
	Unowned uint32 // how many slots are Nobody's
	Dropped uint64 // for want of a slot
}

// The owners of samples that are no goroutine.
const (
	Busy   = 1<<64 - 1
	Nobody = 1<<64 - 2 // the runtime's own goroutines, and its scheduler
)

// A RawSample is CPU time that was spent on one stack.
type RawSample struct {
	RawStack
	At    uint64
	Nanos uint64
	Slot  uint32
	Owned bool
}

// Heap is what the runtime knows of its memory after a collection.
type Heap struct {
	Cycle      uint64
	Marked     uint64 // bytes, with those that were allocated during the collection
	StackBytes uint64 // of all goroutines
}
