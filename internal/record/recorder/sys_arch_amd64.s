//go:build !purego

#include "textflag.h"

// func ticksAndG() (ticks uint64, running unsafe.Pointer)
TEXT ·ticksAndG(SB), NOSPLIT, $0-16
	MOVQ (TLS), BX
	MOVQ BX, running+8(FP)
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	ADDQ instrument_probe·counterOffset(SB), AX
	MOVQ AX, ticks+0(FP)
	RET

// func getg() unsafe.Pointer
TEXT ·getg(SB), NOSPLIT, $0-8
	MOVQ (TLS), BX
	MOVQ BX, ret+0(FP)
	RET

// func cpuid(leaf uint32) (a, d uint32)
TEXT ·cpuid(SB), NOSPLIT, $0-16
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL AX, a+8(FP)
	MOVL DX, d+12(FP)
	RET
