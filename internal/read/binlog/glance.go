package binlog

import (
	"os"
	"time"

	"github.com/instrument/instrument/internal/catalog"
	"github.com/instrument/instrument/internal/logformat"
)

// A Glance is what it takes to control a log's process. Taking one reads no events.
type Glance struct {
	Version int
	Status  logformat.Status
	Process logformat.Fields

	Control   *logformat.Control // nil if the log has none
	ControlAt int64              // in the file
	Marks     []logformat.Marks  // by slot
	Catalog   *catalog.Catalog   // nil if the log has none

	Calls        int64
	Counted, Off int // how many functions the budget has lowered to each
}

// TakeGlance reads the log's records.
func TakeGlance(file *os.File) (*Glance, error) {
	status, err := readStatus(file)
	if err != nil {
		return nil, err
	}
	found, err := scan(file, status.Size)
	if err != nil {
		return nil, err
	}
	g := &Glance{Version: versionOf(file), Status: status}
	g.Control, g.Marks, g.ControlAt = controlOf(found)
	g.Catalog = catalogOf(found, len(g.Marks))
	for _, r := range found.records[logformat.TagProcess] {
		g.Process = r.fields()
	}
	for _, r := range found.records[logformat.TagCounts] {
		for _, counter := range afterFirst(view[uint64](r.payload)) {
			g.Calls += int64(counter * logformat.CountInverse % logformat.MaxCount)
		}
	}
	isOff := map[uint32]bool{}
	for _, r := range found.records[logformat.TagLevel] {
		isOff[r.id] = isOff[r.id] || r.fields().Get(logformat.Level) == logformat.Off
	}
	for _, off := range isOff {
		if off {
			g.Off++
		} else {
			g.Counted++
		}
	}
	return g, nil
}

// Start is when the process began to record.
func (g *Glance) Start() time.Time { return time.Unix(0, g.Status.Wall) }
