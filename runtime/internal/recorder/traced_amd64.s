//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define LANE(field) (lane_recording+field)(DI)
#define STACK(field) (goroutine_stack+field)(SI)

// BEGIN leaves the time in AX and g in BX. Unless it jumps to other, the goroutine
// in SI is attached to this P's lane in DI, whose chunk in R10 has the Commit in R11
// and room for an event, and the ticks since the last event are in DX.
#define BEGIN \
	MOVQ  (TLS), BX \
	RDTSC \
	SHLQ  $32, DX \
	ORQ   DX, AX \
	ADDQ  instrument_probe·counterOffset(SB), AX \
	MOVQ  const_offsetM(BX), CX \
	MOVQ  const_offsetP(CX), CX \
	MOVL  const_offsetPID(CX), CX \
	CMPL  CX, $const_sharedLane \
	JAE   other \
	IMULQ $lane__size, CX \
	LEAQ  ·lanes(SB), DI \
	ADDQ  CX, DI \
	MOVQ  lane_current(DI), SI \
	TESTQ SI, SI \
	JEQ   other \
	MOVQ  const_offsetGoid(BX), CX \
	CMPQ  CX, goroutine_id(SI) \
	JNE   other \
	CMPQ  DI, goroutine_lane(SI) \
	JNE   other \
	MOVQ  AX, DX \
	SUBQ  LANE(recording_last), DX \
	CMPQ  DX, $const_asmMaxDelta \
	JHI   other \
	MOVQ  LANE(recording_chunk), R10 \
	MOVQ  (R10), R11 \
	CMPL  R11, LANE(recording_capacity) \
	JAE   other

// PUT writes and commits the event whose bits above the ticks are in R8.
#define PUT \
	SHLL $const_asmDeltaBits, R8 \
	ORL  DX, R8 \
	MOVL R11, CX \
	MOVL R8, const_chunkHeadSize(R10)(CX*4) \
	SHLQ $32, R8 \
	LEAQ 1(R11)(R8*1), R11 \
	MOVQ R11, (R10) \
	MOVQ AX, LANE(recording_last)

// func enterTraced(site *Site) (ticks uint64, running unsafe.Pointer)
TEXT ·enterTraced(SB), NOSPLIT, $0-24
	BEGIN
	MOVQ site+0(FP), R8
	MOVQ Site_state(R8), R8
	LEAQ ·siteIDs(SB), CX
	SUBQ CX, R8
	CMPQ R8, LANE(recording_fastSites)
	JAE  other
	MOVQ STACK(stack_top), R9
	CMPQ R9, STACK(stack_end)
	JEQ  other

	MOVQ LANE(recording_counts), CX
	MOVQ $const_asmCountStep, BX
	ADDQ BX, (CX)(R8*8)
	ADDQ $const_plainSize, R9
	MOVQ R9, STACK(stack_top)
	ADDQ STACK(stack_frames), R9
	MOVQ AX, const_asmFrameStart(R9)
	MOVQ R8, const_asmFrameSite(R9)  // and no flags, which follow it
	PUT
	MOVQ $0, running+16(FP)
	RET

other:
	MOVQ AX, ticks+8(FP)
	MOVQ BX, running+16(FP)
	RET

// func exitTraced() (ticks uint64, running unsafe.Pointer)
TEXT ·exitTraced(SB), NOSPLIT, $0-16
	BEGIN
	CMPQ  const_offsetPanic(BX), $0
	JNE   other
	MOVQ  STACK(stack_top), R9
	ADDQ  STACK(stack_frames), R9
	TESTL $const_asmSlowFrames, const_asmFrameFlags(R9)
	JNE   other
	MOVL  const_asmFrameSite(R9), R8
	CMPL  R8, $const_asmShortSites
	JAE   other

	ORL  $const_asmExitSite, R8
	PUT
	MOVL $0, const_asmFrameSite(R9)
	SUBQ $const_plainSize, STACK(stack_top)
	MOVQ $0, running+8(FP)
	RET

other:
	MOVQ AX, ticks+0(FP)
	MOVQ BX, running+8(FP)
	RET
