//go:build !purego

#include "textflag.h"

// func ticksAndG() (ticks uint64, running unsafe.Pointer)
TEXT ·ticksAndG(SB), NOSPLIT, $0-16
	MRS  CNTVCT_EL0, R0
	MOVD instrument_probe·counterOffset(SB), R1
	ADD  R1, R0
	MOVD R0, ticks+0(FP)
	MOVD g, running+8(FP)
	RET

// func getg() unsafe.Pointer
TEXT ·getg(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET
