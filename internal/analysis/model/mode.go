package model

// The recording modes.
const (
	ModeTrace    = "trace"
	ModeTime     = "time"
	ModeCount    = "count"
	ModeBaseline = "baseline"
)
