//go:build ignore

#include "textflag.h"

// func instrumentCounter() uint64
TEXT ·instrumentCounter<ABIInternal>(SB), NOSPLIT, $0-8
	MRS CNTVCT_EL0, R0
	RET
