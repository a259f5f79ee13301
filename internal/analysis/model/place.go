package model

import (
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
