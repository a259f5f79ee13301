//go:build !purego

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// Arguments come in AX, BX and CX, and results go in the same. DX is the closure, R14 is g, and X15 is zero.
// All other registers but SP and BP are free. See cmd/compile/abi-internal.md in Go's source.
//
// The functions are not named for this package: Go 1.21's linker would look for their declarations, and panic.
// Reports know them for probes by the name instrument_probe.

DATA  ·codes+0(SB)/8, $instrument_probe·echo<>(SB)
DATA  ·codes+8(SB)/8, $instrument_probe·enterCounted<>(SB)
DATA  ·codes+16(SB)/8, $instrument_probe·enterTraced<>(SB)
DATA  ·codes+24(SB)/8, $instrument_probe·exitTraced<>(SB)
DATA  ·codes+32(SB)/8, $instrument_probe·enterTimed<>(SB)
DATA  ·codes+40(SB)/8, $instrument_probe·exitTimed<>(SB)
GLOBL ·codes(SB), NOPTR, $48

#define LANE(field) (lane_recording+field)(DI)
#define STACK(field) (goroutine_stack+field)(SI)

// READ_CLOCK leaves the time in a register, which is AX or DX.
#define READ_CLOCK(time, half) \
	RDTSC \
	SHLQ $32, DX \
	ORQ  half, time \
	ADDQ instrument_probe·counterOffset(SB), time

// FIND_LANE turns the time in DX into the ticks since the lane's last event. It jumps to other if those are enough
// to hide a preemption, as they always are at a closed gate. Otherwise the goroutine in SI is attached to the lane in DI.
#define FIND_LANE \
	MOVQ const_asmGate(R14), DI \
	SUBQ LANE(recording_last), DX \
	CMPQ DX, $const_asmMaxDelta \
	JHI  other \
	MOVQ const_asmRecorder(R14), SI

// BEGIN_ENTRY also leaves the time in AX, the doorway in BX, the site's id in R8, and the top of a stack that has room in R9.
#define BEGIN_ENTRY \
	MOVQ DX, BX \
	READ_CLOCK(AX, DX) \
	MOVQ AX, DX \
	FIND_LANE \
	MOVQ doorway_id(BX), R8 \
	CMPQ R8, LANE(recording_fastSites) \
	JAE  other \
	MOVQ STACK(stack_top), R9 \
	CMPQ R9, STACK(stack_end) \
	JEQ  other

// BEGIN_EXIT takes the time in DX, and also leaves the innermost frame in R9.
#define BEGIN_EXIT \
	FIND_LANE \
	CMPQ const_offsetPanic(R14), $0 \
	JNE  other \
	MOVQ STACK(stack_top), R9 \
	ADDQ STACK(stack_frames), R9

// FIND_ROOM leaves a chunk with room in R10, and the number of its words in R11.
#define FIND_ROOM \
	MOVQ LANE(recording_chunk), R10 \
	MOVL (R10), R11 \
	CMPL R11, LANE(recording_capacity) \
	JAE  other

// PUT adds the ticks in DX to an event, and writes and commits that. Bit 32 of the event must be set:
// the shift leaves it in the carry flag, which counts the word.
#define PUT(event) \
	ADDQ DX, LANE(recording_last) \
	ADDQ event, DX \
	MOVL DX, const_chunkHeadSize(R10)(R11*4) \
	SHLQ $32, DX \
	ADCQ DX, (R10)

// FIND_CELL is rows.cell, for the tally in R10.
#define FIND_CELL(series, ticks, cell) \
	LEAQ  1(ticks), R13 \
	BSRQ  R13, CX \
	JEQ   other \
	MOVQ  (tally_rows+series*const_asmRowsSize)(R10)(CX*8), cell \
	TESTQ cell, cell \
	JEQ   other \
	RORQ  CX, R13 \
	SHRQ  $(64-5), R13 \
	LEAQ  (cell)(R13*8), cell

// ADD_FLOAT adds a whole number to a field of the shared tally in R10.
#define ADD_FLOAT(value, field) \
	XORPS    X0, X0 \
	CVTSQ2SD value, X0 \
	ADDSD    (field)(R10), X0 \
	MOVSD    X0, (field)(R10)

#define SERIES(series, field) (const_asmTallySeries+series*const_asmSeriesSize+field)

// COUNT_LATE is the start of observe, for the tally in R10.
#define COUNT_LATE(series, cell, counted) \
	MOVQ  (tally_latest+series*8)(R10), CX \
	MOVQ  cell, (tally_latest+series*8)(R10) \
	TESTQ CX, CX \
	JEQ   counted \
	INCQ  (CX) \
counted:

// OBSERVE is the rest of it, for the shared tally in R10. It jumps to an EXTREME for a new minimum or maximum.
#define OBSERVE(series, ticks, aside, back) \
	CMPQ ticks, SERIES(series, const_asmSeriesMax)(R10) \
	JGT  aside \
	CMPQ ticks, SERIES(series, const_asmSeriesMin)(R10) \
	JLT  aside \
back: \
	LEAQ 1(ticks), CX \
	MOVQ CX, (const_asmTallyLatest+series*8)(R10) \
	ADD_FLOAT(ticks, SERIES(series, const_asmSeriesSum))

#define EXTREME(series, ticks, aside, back) \
aside: \
	MOVQ    SERIES(series, const_asmSeriesMax)(R10), CX \
	CMPQ    ticks, CX \
	CMOVQGT ticks, CX \
	MOVQ    CX, SERIES(series, const_asmSeriesMax)(R10) \
	MOVQ    SERIES(series, const_asmSeriesMin)(R10), CX \
	CMPQ    ticks, CX \
	CMOVQLT ticks, CX \
	MOVQ    CX, SERIES(series, const_asmSeriesMin)(R10) \
	JMP     back

// END_TIMED charges the caller with the ticks in DX, of which R11 are net, and pops the frame.
#define END_TIMED \
	ADDQ DX, (const_asmFrameChildren-const_timedSize)(R9) \
	ADDQ R11, (const_asmFrameNetChildren-const_timedSize)(R9) \
	MOVQ ·charge(SB), CX \
	ADDQ CX, (const_asmFrameCharged-const_timedSize)(R9) \
	MOVL const_asmFrameSite(R9), R8 \
	ANDL $const_asmSiteMask, R8 \
	MOVQ STACK(stack_outermosts), R10 \
	MOVL const_asmFrameBelow(R9), CX \
	MOVL CX, (R10)(R8*4) \
	MOVL $0, const_asmFrameSite(R9) \
	SUBQ $const_timedSize, STACK(stack_top) \
	MOVQ LANE(recording_counts), CX \
	MOVQ AX, (CX) \
	MOVQ AX, LANE(recording_last) \
	RET

// echo shows where it finds three arguments, and g.
TEXT instrument_probe·echo<>(SB), NOSPLIT, $0-0
	LEAQ (AX)(BX*2), AX
	LEAQ (AX)(CX*4), AX
	MOVQ R14, BX
	RET

// goEnterAt takes the time in AX and the doorway in BX. Its frame is where the callee may keep its arguments.
TEXT instrument_probe·goEnterAt<>(SB), NOSPLIT, $24-0
	NO_LOCAL_POINTERS
	MOVQ doorway_site(BX), CX
	MOVQ AX, BX
	MOVQ CX, AX
	MOVQ R14, CX
	MOVQ ·inGo+8(SB), DX
	CALL (DX)
	RET

// goExitAt takes the time in AX.
TEXT instrument_probe·goExitAt<>(SB), NOSPLIT, $16-0
	NO_LOCAL_POINTERS
	MOVQ R14, BX
	MOVQ ·inGo+16(SB), DX
	CALL (DX)
	RET

TEXT instrument_probe·enterCounted<>(SB), NOSPLIT, $0-0
	CMPB  ·countsPlainly(SB), $0
	JEQ   other
	MOVQ  const_offsetM(R14), CX
	MOVQ  const_offsetP(CX), CX
	MOVL  const_offsetPID(CX), CX
	CMPL  CX, $const_sharedLane
	JAE   other
	IMULQ $lane__size, CX
	LEAQ  ·lanes(SB), DI
	MOVQ  lane_counting(DI)(CX*1), SI
	TESTQ SI, SI
	JEQ   other
	MOVQ  Site_counter(AX), R8
	LEAQ  ·siteIDs(SB), CX
	SUBQ  CX, R8
	CMPQ  R8, counters_size(SI)
	JAE   other
	MOVQ  counters_base(SI), SI
	MOVQ  (SI)(R8*8), CX
	TESTL $(const_dueEvery-1), CX
	JEQ   other
	MOVQ  $const_asmCountStep, DX
	ADDQ  DX, CX
	MOVQ  CX, (SI)(R8*8)
	XORL  AX, AX
	RET

other:
	MOVQ ·inGo+0(SB), DX
	MOVQ (DX), CX
	JMP  CX

TEXT instrument_probe·enterTraced<>(SB), NOSPLIT, $0-0
	BEGIN_ENTRY
	FIND_ROOM
	ADDQ $const_plainSize, R9
	MOVQ R9, STACK(stack_top)
	ADDQ STACK(stack_frames), R9
	MOVQ AX, const_asmFrameStart(R9)
	MOVQ LANE(recording_counts), AX  // which serves as yes too
	MOVQ $const_asmCountStep, CX
	ADDQ CX, (AX)(R8*8)
	MOVQ R8, const_asmFrameSite(R9)  // and no flags, which follow it
	PUT(doorway_event(BX))
	RET

other:
	JMP instrument_probe·goEnterAt<>(SB)

TEXT instrument_probe·exitTraced<>(SB), NOSPLIT, $0-0
	READ_CLOCK(DX, AX)
	BEGIN_EXIT

	// This refuses a frame with any flag too. The difference is negative, which sets ExitBit and all above it.
	MOVQ const_asmFrameSite(R9), R8
	SUBQ $const_asmShortSites, R8
	JAE  other
	SHLQ $const_asmDeltaBits, R8
	FIND_ROOM
	PUT(R8)
	MOVL $0, const_asmFrameSite(R9)
	SUBQ $const_plainSize, STACK(stack_top)
	RET

other:
	MOVQ LANE(recording_last), AX
	ADDQ DX, AX
	JMP  instrument_probe·goExitAt<>(SB)

TEXT instrument_probe·enterTimed<>(SB), NOSPLIT, $0-0
	BEGIN_ENTRY
	MOVQ  LANE(recording_counts), CX
	MOVQ  $const_asmCountStep, DX
	ADDQ  (CX)(R8*8), DX
	TESTL $(const_dueEvery-1), DX
	JEQ   other
	MOVQ  DX, (CX)(R8*8)
	MOVQ  AX, LANE(recording_last)

	// The rest is pushTimed, with latest in R10 and below in R11.
	MOVL  R8, CX
	ANDL  $const_asmSiteMask, CX
	MOVQ  STACK(stack_outermosts), R10
	LEAQ  (R10)(CX*4), R10
	MOVL  (R10), R11
	ADDQ  $const_timedSize, R9
	MOVQ  R9, STACK(stack_top)
	MOVQ  STACK(stack_frames), SI
	TESTL R11, R11
	JNE   search

outermost:
	MOVL R9, (R10)
	MOVQ $(const_asmOutermost<<32), CX
	ORQ  CX, R8

push:
	ADDQ   SI, R9
	MOVQ   AX, const_asmFrameStart(R9)
	MOVQ   $0, const_asmFrameChildren(R9)
	MOVQ   $0, const_asmFrameNetChildren(R9)
	MOVQ   $0, const_asmFrameCharged(R9)
	MOVQ   R11, const_asmFrameBelow(R9)
	MOVQ   R8, const_asmFrameSite(R9)    // and the flags, which follow it
	MOVQ   BX, AX                        // for yes
	RET

search:
	MOVQ R9, DX
	MOVQ R11, CX

down:
	CMPQ  CX, DX
	JAE   outermost
	CMPL  R8, const_asmFrameSite(SI)(CX*1)
	JEQ   push
	MOVQ  CX, DX
	MOVQ  const_asmFrameBelow(SI)(CX*1), CX
	TESTQ CX, CX
	JNE   down
	JMP   outermost

other:
	JMP instrument_probe·goEnterAt<>(SB)

TEXT instrument_probe·exitTimed<>(SB), NOSPLIT, $0-0
	READ_CLOCK(AX, DX)
	MOVQ  AX, DX
	BEGIN_EXIT
	TESTL $(const_asmSlowFrames|const_asmAllocating), const_asmFrameFlags(R9)
	JNE   other
	MOVL  const_asmFrameSite(R9), R8
	CMPQ  R8, LANE(recording_tallies+8)
	JAE   other
	MOVQ  LANE(recording_tallies), R10
	MOVQ  (R10)(R8*8), R10
	TESTQ R10, R10
	JEQ   other
	MOVQ  AX, DX
	SUBQ  const_asmFrameStart(R9), DX
	JMI   other
	TESTL $const_asmOutermost, const_asmFrameFlags(R9)
	JEQ   caller
	CMPQ  const_asmFrameCharged(R9), $0
	JNE   caller

	FIND_CELL(const_asmLeaves, DX, R8)
	COUNT_LATE(const_asmLeaves, R8, leafCounted)
	MOVQ    tally_shared(R10), R10
	OBSERVE(const_asmLeaves, DX, leafAside, leafBack)
	XORL    CX, CX
	MOVQ    DX, R11
	SHLQ    $const_asmFraction, R11
	SUBQ    ·null(SB), R11
	CMOVQLT CX, R11
	ADD_FLOAT(R11, const_asmTallyNetLeaves)
	END_TIMED

	// This is addUpCaller, with netSelf in BX and net in R11.
caller:
	MOVQ    DX, BX
	SUBQ    const_asmFrameChildren(R9), BX
	SHLQ    $const_asmFraction, BX
	SUBQ    ·null(SB), BX
	XORL    CX, CX
	SUBQ    const_asmFrameCharged(R9), BX
	CMOVQLT CX, BX
	MOVQ    const_asmFrameNetChildren(R9), R11
	ADDQ    BX, R11
	TESTL   $const_asmOutermost, const_asmFrameFlags(R9)
	JEQ     inner
	FIND_CELL(const_asmRaw, DX, R8)
	FIND_CELL(const_asmNet, R11, R12)
	COUNT_LATE(const_asmRaw, R8, rawCounted)
	COUNT_LATE(const_asmNet, R12, netCounted)
	MOVQ    tally_shared(R10), R10
	OBSERVE(const_asmRaw, DX, rawAside, rawBack)
	OBSERVE(const_asmNet, R11, netAside, netBack)

own:
	MOVQ DX, CX
	SUBQ const_asmFrameChildren(R9), CX
	ADD_FLOAT(CX, const_asmTallySelf)
	ADD_FLOAT(BX, const_asmTallyNetSelf)
	END_TIMED

inner:
	MOVQ tally_shared(R10), R10
	JMP  own

	EXTREME(const_asmLeaves, DX, leafAside, leafBack)
	EXTREME(const_asmRaw, DX, rawAside, rawBack)
	EXTREME(const_asmNet, R11, netAside, netBack)

other:
	JMP instrument_probe·goExitAt<>(SB)
