package model

import (
	"fmt"
	"strconv"

	"github.com/instrument/instrument/internal/table"
)

// A Figure is a number that the recording may not have measured. If it did
// not, Value is 0 and the figure is absent from JSON.
type Figure struct {
	Value    int64
	Measured bool
}

// Measured returns n as a figure.
func Measured(n int64) Figure { return Figure{n, true} }

// Add includes more. The sum is measured if either is.
func (f *Figure) Add(more Figure) {
	f.Value, f.Measured = f.Value+more.Value, f.Measured || more.Measured
}

// Cell returns f as a table's cell, blank if it was not measured.
func (f Figure) Cell() table.Cell { return table.Cell{Int: f.Value, Valid: f.Measured} }

// MarshalJSON writes the bare value.
func (f Figure) MarshalJSON() ([]byte, error) { return strconv.AppendInt(nil, f.Value, 10), nil }

// UnmarshalJSON reads a whole number, or null.
func (f *Figure) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	n, err := strconv.ParseInt(string(data), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40s is not a whole number", data)
	}
	*f = Measured(n)
	return nil
}
