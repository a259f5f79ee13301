package perfetto

import (
	"fmt"
	"math"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
)

// tracks numbers and names processes and goroutines.
type tracks struct {
	processes []model.Process
	pids      []uint64    // by process; Perfetto would merge two with the same id
	declared  calls.IDSet // the goroutines' tracks
}

func newTracks(processes []model.Process) tracks {
	t := tracks{processes: processes, declared: calls.IDSet{}}
	taken, spare := map[int]bool{0: true}, math.MaxInt32
	for _, p := range processes {
		pid := p.PID
		for taken[pid] {
			pid, spare = spare, spare-1
		}
		taken[pid], t.pids = true, append(t.pids, uint64(pid))
	}
	return t
}

func processTrackID(process int) uint64 { return uint64(process + 1) }

// trackOf needs no table, and yields small numbers, which take few bytes.
func (t *tracks) trackOf(process int, goroutine uint64) uint64 {
	return (goroutine+1)*uint64(len(t.processes)) + processTrackID(process)
}

func (t *tracks) processTrack(index int) message {
	p := &t.processes[index]
	name := p.Executable
	if t.pids[index] != uint64(p.PID) && p.PID != 0 {
		name += fmt.Sprintf(" (pid %d)", p.PID)
	}
	process := message{}.number(processPID, t.pids[index]).text(processName, name)
	for _, arg := range p.Args {
		process = process.text(processCommand, arg)
	}
	return message{}.nested(packetTrack, message{}.number(trackID, processTrackID(index)).nested(trackProcess, process))
}

func (t *tracks) goroutineTrack(s *model.Stamp) message {
	g, index := &s.Goroutine, s.Process.Index
	id := t.trackOf(index, g.ID)
	t.declared.Add(id)
	track := message{}.number(trackID, id)
	// Thread 0 is the idle task, and larger ids wrap around.
	if 0 < g.ID && g.ID <= math.MaxInt32 {
		track = track.nested(trackThread, message{}.number(threadPID, t.pids[index]).number(threadID, g.ID).text(threadName, goroutineName(g)))
	} else {
		track = track.number(trackParent, processTrackID(index)).text(trackName, goroutineName(g))
	}
	return message{}.nested(packetTrack, track)
}

func goroutineName(g *model.Goroutine) string {
	name := fmt.Sprint("goroutine ", g.ID)
	switch {
	case g.Origin != nil && g.Origin.Test != "":
		return fmt.Sprintf("%s (%s)", name, g.Origin.Test)
	case g.Origin != nil:
		return fmt.Sprintf("%s (%s)", name, names.Brief(g.Origin.Name()))
	case g.ID == 1:
		return name + " (main)"
	}
	return name
}
