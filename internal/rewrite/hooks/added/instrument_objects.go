//go:build ignore

package runtime

import (
	"internal/abi"
	"unsafe"
)

// These hooks say what a goroutine waits on, where it was woken, and which values pass through a channel's buffer.

// The tag of a channel lies in padding, so a channel takes as many bytes as without hooks.
const (
	instrumentTagShift   = 48
	instrumentBufferedAt = uint16(instrumentBuffered >> instrumentTagShift)
	instrumentTooBusy    = instrumentBufferedAt << 1
	instrumentFedByTimer = instrumentBufferedAt >> 1
)

func instrumentNewTag(size int) uint16 {
	if !instrumentShared.On {
		return uint16(min(size, 1)) * instrumentBufferedAt
	}
	return uint16(min(size, 1))*instrumentBufferedAt | uint16(cheaprand())%instrumentFedByTimer
}

// instrumentNoteTimer tags a timer's channel. The runtime itself does not, in a module from before Go 1.23.
func instrumentNoteTimer(argument any) {
	if e := efaceOf(&argument); e._type != nil && e._type.Kind() == abi.Chan {
		(*hchan)(e.data).instrumentTag |= instrumentFedByTimer
	}
}

func instrumentObjectOf(c *hchan) instrumentObject {
	return instrumentObject(uintptr(unsafe.Pointer(c))) | instrumentObject(c.instrumentTag&^instrumentTooBusy)<<instrumentTagShift
}

// instrumentWaiter returns the Activity of a goroutine that is about to wait, unless that wait is part of the collector's time.
func instrumentWaiter() *instrumentActivity {
	if activity := instrumentOwnActivity(); activity != nil && instrumentTrackedOf(getg()).Regions == 0 {
		return activity
	}
	return nil
}

func instrumentAwaits(cause instrumentCause, object instrumentObject) {
	if activity := instrumentWaiter(); activity != nil {
		activity.Objects = [len(activity.Objects)]instrumentObject{object}
		activity.Cause = cause
	}
}

func instrumentAwaitsChannel(cause instrumentCause, c *hchan, direction instrumentObject) {
	if c.instrumentTag&instrumentFedByTimer != 0 {
		instrumentAwaits(cause|instrumentHasTimer, 0)
	} else {
		instrumentAwaits(cause, instrumentObjectOf(c)|direction)
	}
}

func instrumentSelects(cases []scase, sends int) {
	activity := instrumentWaiter()
	if activity == nil {
		return
	}
	cause, n := instrumentOnSelect, 0
	clear(activity.Objects[:])
	for i := range cases {
		switch c := cases[i].c; {
		case c == nil:
		case c.instrumentTag&instrumentFedByTimer != 0:
			cause |= instrumentHasTimer
		case n == len(activity.Objects):
			cause |= instrumentMoreObjects
		default:
			if activity.Objects[n] = instrumentObjectOf(c); i < sends {
				activity.Objects[n] |= instrumentSending
			}
			n++
		}
	}
	if n == 0 && cause == instrumentOnSelect {
		cause = instrumentOnNothing
	}
	activity.Cause = cause
}

func instrumentAwaitsSemaphore(semaphore *uint32, reason waitReason) {
	if instrumentWaiter() == nil {
		return
	}
	address := uintptr(unsafe.Pointer(semaphore))
	if wants := &instrumentTrackedOf(getg()).Wants; instrumentStateOf(reason) == instrumentSync {
		instrumentAwaits(instrumentOnWaitGroup, instrumentObject(address))
	} else if wants.Semaphore == address {
		instrumentAwaits(wants.Cause, wants.Lock)
	}
}

// instrumentUses precedes the waking of those who wait on c. Direction is what they want to do.
func instrumentUses(c *hchan, direction instrumentObject) {
	if c != nil && instrumentOwnActivity() != nil {
		tracked := instrumentTrackedOf(getg())
		tracked.Using, tracked.UsingAt, tracked.Closing = instrumentObjectOf(c)|direction, 0, false
	}
}

func instrumentCloses(c *hchan) {
	if instrumentUses(c, 0); instrumentOwnActivity() != nil {
		instrumentTrackedOf(getg()).Closing = true
	}
}

// instrumentWaking runs on the scheduler's stack, before gp is made ready.
func instrumentWaking(gp *g) {
	activity, mp := instrumentActivityOf(gp), getg().m
	waker := mp.curg
	if !instrumentShared.Traces || !instrumentShared.On || activity == nil || activity.Cause == 0 || activity.Cause == instrumentOnNetwork {
		return
	}
	if waker == nil || getg() != mp.g0 || mp.g0.timer != nil || mp.locks >= instrumentHeld || instrumentActivityOf(waker) == nil {
		return
	}
	tracked, by := instrumentTrackedOf(gp), instrumentTrackedOf(waker)
	if activity.State == instrumentChannel {
		if tracked.WokenOn, tracked.WakerStack = by.Using, by.UsingAt; by.Closing {
			activity.Cause |= instrumentByClose
		}
	}
	if tracked.WakerStack == 0 {
		tracked.WakerStack = instrumentStackOf(waker, false)
	}
}

// instrumentMoves runs under the channel's lock, so its facts are in the order of their times.
func instrumentMoves(kind instrumentFactKind, c *hchan, slot uint, sender *g) {
	if !instrumentShared.Traces || !instrumentShared.On || c.instrumentTag&(instrumentTooBusy|instrumentFedByTimer) != 0 || instrumentWaiter() == nil {
		return
	}
	systemstack(func() {
		gp := getg().m.curg
		fact := instrumentFact{Kind: kind, Object: instrumentObjectOf(c), Value: uint64(slot)}
		fact.Stack = instrumentStackOf(gp, false)
		if sender != nil {
			if fact.Other, instrumentTrackedOf(gp).UsingAt = sender.goid, fact.Stack; instrumentActivityOf(sender) != nil {
				fact.Value |= uint64(instrumentActivityOf(sender).Stack) << instrumentSlotBits
			}
		}
		visit := instrumentEnter(gp)
		if !instrumentShared.Moved(unsafe.Pointer(gp), fact) {
			c.instrumentTag |= instrumentTooBusy
		}
		visit.leave()
	})
}

// instrumentFrees is for a receiver that finds a sender waiting.
func instrumentFrees(c *hchan, sender *g) {
	instrumentUses(c, instrumentSending)
	instrumentMoves(instrumentTook, c, c.recvx, sender)
}
