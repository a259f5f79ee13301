package recorder

// A build replaces this file with the one that record.Inspect writes for its
// toolchain. As it stands, the layout is unknown.
const (
	offsetPanic     = 0 // g._panic
	offsetM         = 0 // g.m
	offsetGoid      = 0 // g.goid
	offsetParent    = 0 // g.parentGoid
	offsetGoPC      = 0 // g.gopc
	offsetStartPC   = 0 // g.startpc
	sizeOfG         = 0
	offsetCurG      = 0 // m.curg
	offsetLocks     = 0 // m.locks
	offsetP         = 0 // m.p
	offsetPID       = 0 // p.id
	offsetSchedTick = 0 // p.schedtick
)
