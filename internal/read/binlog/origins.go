package binlog

import (
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/births"
	"github.com/instrument/instrument/internal/read/trace"
)

// origins says where goroutines came from. Like goroutines have the same Origin.
type origins struct {
	byLocation map[uint32]*trace.Origin
	births     map[uint32]*trace.Birth
	tests      map[uint64]*trace.Origin // of the goroutines that run tests
}

func readOrigins(found *records, sites siteTable) origins {
	o := origins{map[uint32]*trace.Origin{}, map[uint32]*trace.Birth{}, map[uint64]*trace.Origin{}}
	namer := births.NewNamer(sites)
	for _, r := range found.records[logformat.TagLocation] {
		f := r.fields()
		o.byLocation[r.id] = &trace.Origin{Location: trace.Location{Function: f.Get("function"), File: f.Get("file"), Line: int(f.Int("line"))}, Entry: f.Get("entry")}
		if f.Get("runs") != "" {
			o.births[r.id] = birthOf(f)
			namer.Note(o.byLocation[r.id].Location, o.births[r.id])
		}
	}
	same := map[trace.Origin]*trace.Origin{}
	for id, origin := range o.byLocation {
		if birth := o.births[id]; birth != nil {
			namer.Name(origin, birth)
		}
		if same[*origin] == nil {
			same[*origin] = origin
		}
		o.byLocation[id] = same[*origin]
	}
	for _, r := range found.records[logformat.TagTest] {
		f := r.fields()
		if origin := o.byLocation[uint32(f.Int("origin"))]; origin != nil {
			named := *origin
			named.Test = f.Get("name")
			o.tests[uint64(f.Int("goroutine"))] = &named
		}
	}
	return o
}

func birthOf(f logformat.Fields) *trace.Birth {
	birth := &trace.Birth{Runs: f.Get("runs"), Given: f.Get("given")}
	for _, caller := range f.List("caller") {
		if parts := strings.Split(caller, "\t"); len(parts) >= 3 {
			line, _ := strconv.Atoi(parts[len(parts)-1]) // 0 stands for an unknown line
			birth.Callers = append(birth.Callers, trace.Location{Function: parts[0], File: strings.Join(parts[1:len(parts)-1], "\t"), Line: line})
		}
	}
	return birth
}

func (o origins) goroutine(id, parent uint64, location uint32) trace.Goroutine {
	who := trace.Goroutine{ID: id, Parent: parent, Origin: o.byLocation[location], Birth: o.births[location]}
	if test := o.tests[id]; test != nil {
		who.Origin = test
	}
	return who
}
