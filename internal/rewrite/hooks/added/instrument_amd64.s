//go:build ignore

#include "textflag.h"

// func instrumentCounter() uint64
TEXT ·instrumentCounter<ABIInternal>(SB), NOSPLIT, $0-8
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	RET
