package binlog

import (
	"os"

	"github.com/instrument/instrument/internal/catalog"
	"github.com/instrument/instrument/internal/logformat"
)

// A Glance is what it takes to control a log's process. Taking one reads no events.
type Glance struct {
	Version int
	Status  logformat.Status
	Process logformat.Fields
	Home    logformat.Fields // empty before format 3

	Control   *logformat.Control // nil if the log has none
	ControlAt int64              // in the file
	Marks     []logformat.Marks  // by slot
	Catalog   *catalog.Catalog   // nil if the log has none

	Calls        int64
	Counted, Off int // how many functions the budget has lowered to each
}

// TakeGlance reads the log's records.
func TakeGlance(file *os.File) (*Glance, error) {
	status, err := ReadStatus(file)
	if err != nil {
		return nil, err
	}
	found, err := scan(file, &status)
	if err != nil {
		return nil, err
	}
	g := &Glance{Version: versionOf(file), Status: status, Process: found.fields(logformat.TagProcess), Home: found.fields(logformat.TagHome)}
	g.Control, g.Marks, g.ControlAt = controlOf(found)
	g.Catalog = catalogOf(found, len(g.Marks))
	for _, r := range found.records[logformat.TagCounts] {
		for _, counter := range afterFirst(view[uint64](r.payload)) {
			g.Calls += int64(counter * logformat.CountInverse % logformat.MaxCount)
		}
	}
	lowered, off := map[uint32]bool{}, map[uint32]bool{}
	for _, r := range found.records[logformat.TagLevel] {
		if lowered[r.id] = true; r.fields().Get(logformat.Level) == logformat.Off {
			off[r.id] = true
		}
	}
	g.Counted, g.Off = len(lowered)-len(off), len(off)
	return g, nil
}
