package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The hooks take stacks as addresses. Each new one goes into the log with the names and lines
// of its frames, so that the log needs no binary. Nothing here allocates, since the
// program may be counting its allocations.

// places is added to under file's lock.
var places struct {
	known logformat.Places

	stacks, stackSlots, codeSlots int   // how many are in use
	bytes                         int64 // of the log

	// Room to build a record in.
	text   [4096]byte
	length int
	ids    [4 * logformat.MaxFrames]uint32
}

// placeRoom is how much of the log all places may take.
func placeRoom() int64 { return min(settings.limit/8, 64<<20) }

// hasRoomForWholeStacks leaves most of the room for the stacks that are cut to their place.
func hasRoomForWholeStacks() bool {
	return places.stacks < logformat.MaxStacks/2 && places.codeSlots < len(places.known.Codes)/2 && places.bytes < placeRoom()/4
}

// intern is the hook that returns the id of a stack, or 0 if the log has no room.
func intern(g unsafe.Pointer, stack *logformat.RawStack) uint32 {
	return internWithin(g, stack, placeRoom())
}

// internWithin adds no place once that many bytes are taken.
func internWithin(g unsafe.Pointer, stack *logformat.RawStack, room int64) uint32 {
	if id, ok := places.known.KnownStack(stack.Hash); ok {
		return id
	}
	began := now()
	file.acquire()
	slot := places.known.StackSlot(stack.Hash)
	id := uint32(*slot % logformat.MaxStacks)
	if *slot == 0 {
		if id = addStack(stack.PCs[:stack.Length], room); places.stackSlots < len(places.known.Stacks)*3/4 {
			*slot = stack.Hash/logformat.MaxStacks*logformat.MaxStacks | uint64(id)
			places.stackSlots++
		}
	}
	file.release()
	owe(g, began)
	return id
}

// learn is the hook that says whose an address is, and puts it in the log if it takes a lock.
func learn(g unsafe.Pointer, pc uintptr, takesLock bool) logformat.Code {
	began := now()
	file.acquire()
	var spare logformat.Code
	code := codeAt(pc, &spare)
	if takesLock {
		addPlace(code)
	}
	result := *code
	file.release()
	owe(g, began)
	return result
}

// owe has the goroutine's next probe report the time since began as overhead, unless its wait has begun.
func owe(g unsafe.Pointer, began uint64) {
	if s := followed(g); s != nil && s.top > 0 && !s.muted && trackedOf(g).LeftAt == 0 {
		s.owed += s.spentSince(began, now())
		s.detach()
	}
}

func addStack(pcs []uintptr, room int64) uint32 {
	var spare logformat.Code
	if hasRoomForWholeStacks() {
		n := 0
		for _, pc := range pcs {
			code := codeAt(pc, &spare)
			addLocations(code)
			for i := 0; i < int(code.Frames) && n < len(places.ids); i++ {
				places.ids[n] = code.First + uint32(i)
				n++
			}
		}
		return addPath(places.ids[:n])
	}
	file.flag(logformat.StacksCut)
	if len(pcs) == 0 {
		return 0
	}
	// If no frame is the user's, the outermost says most. That is the one below runtime.goexit.
	chosen := pcs[max(len(pcs)-2, 0)]
	for _, pc := range pcs {
		if code := places.known.CodeSlot(pc); code.Owner == logformat.UserCode || code.Owner == 0 && ownerOf(pc) == logformat.UserCode {
			chosen = pc
			break
		}
	}
	if places.bytes > room && places.known.CodeSlot(chosen).Stack == 0 {
		file.flag(logformat.PlacesLost)
		return 0
	}
	return addPlace(codeAt(chosen, &spare))
}

// codeAt returns the entry for an address. If the table is full, that is spare.
func codeAt(pc uintptr, spare *logformat.Code) *logformat.Code {
	code := places.known.CodeSlot(pc)
	if code.PC == pc {
		return code
	}
	if places.codeSlots < len(places.known.Codes)*7/8 {
		places.codeSlots++
	} else {
		code = spare
	}
	*code = logformat.Code{PC: pc, Owner: ownerOf(pc)}
	return code
}

// addPlace returns the stack that consists of one address.
func addPlace(code *logformat.Code) uint32 {
	if code.Stack == 0 && code == places.known.CodeSlot(code.PC) {
		addLocations(code)
		for i := uint32(0); i < uint32(code.Frames); i++ {
			places.ids[i] = code.First + i
		}
		code.Stack = uint16(addPath(places.ids[:code.Frames]))
	}
	if isWrapper := code.First != 0 && code.Frames == 0; code.Stack == 0 && !isWrapper { // a wrapper has no place to lose
		file.flag(logformat.PlacesLost)
	}
	return uint32(code.Stack)
}

func addPath(locations []uint32) uint32 {
	if len(locations) == 0 || places.stacks == logformat.MaxStacks-1 {
		return 0
	}
	if !addPlaceRecord(logformat.TagPath, uint32(places.stacks+1), bytesAt(unsafe.Pointer(&locations[0]), uintptr(len(locations))*4)) {
		return 0
	}
	places.stacks++
	return uint32(places.stacks)
}

// addLocations writes the functions at an address, once. Stack traces leave the compiler's wrappers out too.
func addLocations(code *logformat.Code) {
	if code.First != 0 {
		return
	}
	depths := 0
	for source, ok := hooks.Describe(code.PC, 0); ok && depths < 255; source, ok = hooks.Describe(code.PC, depths) {
		if depths++; !source.Inlined {
			break
		}
	}
	first, frames := newIDs(uint32(depths)+1), uint8(0)
	for depth := 0; depth < depths; depth++ {
		if source, _ := hooks.Describe(code.PC, depth); !source.Wrapper {
			if !addPlaceRecord(logformat.TagLocation, first+uint32(frames), spell(&source)) {
				return
			}
			frames++
		}
	}
	code.First, code.Frames = first, frames
}

func addPlaceRecord(tag logformat.Tag, id uint32, content []byte) bool {
	size := uintptr(len(content)) + 1
	if places.bytes+int64(size) > placeRoom() || file.room(rankStacks) < int64(file.arenaSize()) || file.add(tag, id, size, content, rankStacks) == nil {
		file.flag(logformat.PlacesLost)
		return false
	}
	places.bytes += int64(roundUp(recordSize+size, cacheLine))
	return true
}

// spell returns the fields of a location, which last until the next call.
func spell(source *logformat.Source) []byte {
	places.length = 0
	// Type arguments are shapes, which mean little to a reader.
	if name, arguments, isGeneric := cut(source.Function, "["); isGeneric {
		_, rest := cutLast(arguments, ']')
		spellField("function", name, "[...]", rest)
	} else {
		spellField("function", name)
	}
	spellField("file", source.File)
	spellNumber("line", source.Line)
	spellNumber(logformat.StartLine, source.StartLine)
	if isStandard(source) {
		spellField(logformat.Standard, "1")
	}
	if source.Inlined {
		spellField(logformat.InCaller, "1")
	}
	return places.text[:places.length]
}

func spellField(key string, value ...string) {
	spellText(key)
	spellText("=")
	for _, part := range value {
		spellText(part[:min(len(part), 1024)])
	}
	spellText("\x00")
}

func spellNumber(key string, n int) {
	spellText(key)
	spellText("=")
	unit := 1
	for unit <= n/10 {
		unit *= 10
	}
	for ; unit > 0; unit /= 10 {
		places.text[places.length] = byte('0' + max(n, 0)/unit%10)
		places.length++
	}
	spellText("\x00")
}

func spellText(text string) {
	move(places.text[places.length:], bytesOf(text))
	places.length += len(text)
}
