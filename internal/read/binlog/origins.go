package binlog

import (
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/births"
	"github.com/instrument/instrument/internal/read/trace"
)

// readOrigins gives like goroutines the same Origin. It needs the sites.
func (l *log) readOrigins(found *contents) {
	l.origins, l.births = map[uint32]*trace.Origin{}, map[uint32]*trace.Birth{}
	namer := births.NewNamer(l.process.Sites)
	for _, r := range found.records[logformat.TagLocation] {
		f := r.fields()
		l.origins[r.id] = &trace.Origin{Location: trace.Location{Function: f.Get("function"), File: f.Get("file"), Line: int(f.Int("line"))}, Entry: f.Get("entry")}
		if f.Get("runs") != "" {
			l.births[r.id] = birthOf(f)
			namer.Note(l.origins[r.id].Location, l.births[r.id])
		}
	}
	same := map[trace.Origin]*trace.Origin{}
	for id, origin := range l.origins {
		if birth := l.births[id]; birth != nil {
			namer.Name(origin, birth)
		}
		if same[*origin] == nil {
			same[*origin] = origin
		}
		l.origins[id] = same[*origin]
	}
	l.tests = map[uint64]*trace.Origin{}
	for _, r := range found.records[logformat.TagTest] {
		f := r.fields()
		if origin := l.origins[uint32(f.Int("origin"))]; origin != nil {
			named := *origin
			named.Test = f.Get("name")
			l.tests[uint64(f.Int("goroutine"))] = &named
		}
	}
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

func (l *log) goroutineFrom(id, parent uint64, location uint32) trace.Goroutine {
	who := trace.Goroutine{ID: id, Parent: parent, Origin: l.origins[location], Birth: l.births[location]}
	if test := l.tests[id]; test != nil {
		who.Origin = test
	}
	return who
}
