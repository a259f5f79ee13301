package model

import (
	"cmp"
	"fmt"
	"path"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// A Place is a line of any function, selected or not. The zero Place is unknown.
type Place struct {
	Function string `json:"function"`
	File     string `json:"file"` // the import path of its folder, then its name
	Line     int    `json:"line"`
}

// PlaceOf returns a frame, which may be nil, as reports name it. It takes the result of ProgramOf.
func PlaceOf(frame *trace.Place, program string) Place {
	if frame == nil {
		return Place{}
	}
	return Place{InProgram(program, names.Clean(frame.Function)), frame.Portable, frame.Line}
}

// String spells the place as text does: "dep.Wait (dep.go:16)".
func (p Place) String() string {
	if p == (Place{}) {
		return "an unknown place"
	}
	return fmt.Sprintf("%s (%s:%d)", names.Brief(p.Function), path.Base(p.File), p.Line)
}

// A Location is a place in the program's source.
type Location struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// An Origin is the go statement that created a goroutine.
type Origin struct {
	Location
	Entry string `json:"entry,omitempty"` // the function that the goroutine began with, if known

	// With hooks, Runs is the function that the goroutine was started for, and AskedBy the place in
	// the user's code that asked for that. Both see through helpers such as sync.WaitGroup.Go.
	Runs    string   `json:"runs,omitempty"`
	AskedBy Location `json:"asked_by,omitzero"`
	// Wrapper is the user's function literal that held Runs, if one did. The log cannot
	// tell whether it only calls Runs, or does the work itself and has Runs as a callback.
	Wrapper string `json:"wrapper,omitempty"`
	Test    string `json:"test,omitempty"` // the name of the test or subtest that it runs
}

// Name is what to call a goroutine: its test, or what it runs, or failing that who started it.
func (o *Origin) Name() string { return cmp.Or(o.Test, o.Runs, o.Entry, o.Function) }

// Asker is AskedBy if that is known, and else the go statement.
func (o *Origin) Asker() Location { return cmp.Or(o.AskedBy, o.Location) }
