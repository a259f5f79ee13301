//go:build ignore

package runtime

import (
	"internal/abi"
	"internal/goarch"
	"unsafe"
)

// These hooks turn a goroutine's stack into a number. They run on the scheduler's stack, with a P.

// instrumentStackOf is for a goroutine that has switched to the scheduler's stack.
func instrumentStackOf(gp *g, interrupted bool) uint32 {
	// Frame pointers end at a call from C. Each such call returns as a system call, too often to afford more.
	if interrupted || gp.m.ncgo > 0 && instrumentActivityOf(gp).Cause != 0 {
		return instrumentUnwound(gp)
	}
	hash := instrumentHashFrame(0, gp.sched.pc-1)
	fp, floor, ceiling := gp.sched.bp, gp.stack.lo, gp.stack.hi-2*goarch.PtrSize
	for n := 1; n < instrumentMaxFrames && floor <= fp && fp <= ceiling; n++ {
		hash = instrumentHashFrame(hash, *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))-1)
		fp, floor = *(*uintptr)(unsafe.Pointer(fp)), fp+goarch.PtrSize
	}
	id := instrumentShared.Places.Recall(hash)
	if id == 0 {
		id = instrumentNewStack(gp, hash)
		instrumentShared.Places.Remember(hash, id)
	}
	return id % instrumentMaxStacks
}

// instrumentNewStack walks the frames again, so that the usual case need not store them.
//
//go:noinline
func instrumentNewStack(gp *g, hash uint64) uint32 {
	if id, ok := instrumentShared.Places.KnownStack(hash); ok {
		return id
	}
	stack := instrumentRawStack{Hash: hash, Length: 1}
	stack.PCs[0] = gp.sched.pc - 1
	fp, floor, ceiling := gp.sched.bp, gp.stack.lo, gp.stack.hi-2*goarch.PtrSize
	for ; stack.Length < instrumentMaxFrames && floor <= fp && fp <= ceiling; stack.Length++ {
		stack.PCs[stack.Length] = *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize)) - 1
		fp, floor = *(*uintptr)(unsafe.Pointer(fp)), fp+goarch.PtrSize
	}
	return instrumentIntern(gp, &stack)
}

//go:noinline
func instrumentUnwound(gp *g) uint32 {
	var u unwinder
	var stack instrumentRawStack
	u.init(gp, unwindSilentErrors)
	instrumentUnwind(&u, &stack)
	return instrumentIntern(gp, &stack)
}

func instrumentUnwind(u *unwinder, stack *instrumentRawStack) {
	for stack.Hash, stack.Length = 0, 0; stack.Length < instrumentMaxFrames && u.valid(); u.next() {
		pc := u.symPC()
		stack.PCs[stack.Length], stack.Hash = pc, instrumentHashFrame(stack.Hash, pc)
		stack.Length++
	}
}

func instrumentIntern(gp *g, stack *instrumentRawStack) uint32 {
	visit := instrumentEnter(gp)
	id := instrumentShared.Intern(unsafe.Pointer(gp), (*instrumentRawStack)(noescape(unsafe.Pointer(stack))))
	visit.leave()
	return id
}

// instrumentReturnAddress takes two loads, where Callers would look up each frame in the binary's tables.
//
//go:nosplit
//go:noinline
func instrumentReturnAddress() uintptr {
	callers := *(*uintptr)(unsafe.Pointer(getfp()))
	return *(*uintptr)(unsafe.Pointer(callers + goarch.PtrSize))
}

// instrumentDescribe allocates nothing, unlike CallersFrames: a program may be counting its allocations.
func instrumentDescribe(pc uintptr, depth int) (source instrumentSource, ok bool) {
	f := findfunc(pc)
	if !f.valid() {
		return source, false
	}
	inlined, frame := newInlineUnwinder(f, pc)
	for ; depth > 0 && frame.valid(); depth-- {
		frame = inlined.next(frame)
	}
	if !frame.valid() {
		return source, false
	}
	function := inlined.srcFunc(frame)
	source.File, source.Line = inlined.fileLine(frame)
	source.Function, source.StartLine = function.name(), int(function.startLine)
	source.Inlined, source.Wrapper = inlined.isInlined(frame), function.funcID == abi.FuncIDWrapper
	return source, true
}
