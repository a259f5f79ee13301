package recorder

import (
	"runtime"

	"github.com/instrument/instrument/internal/logformat"
)

// A budget earns the probes a share of the CPU time that the program uses. Detours
// review that account now and then. While it is overdrawn, they lower the sites that
// cost most, from timed to counted to off, until the rest fit. No site is raised again.

const (
	// firstCredit spares short programs, and the start of any. It is in nanoseconds.
	firstCredit = 2e6
	// savedFor is the most CPU time whose unspent share is kept for a later burst.
	savedFor = 1e9
	// aim leaves a part of the budget to pay off what is overdrawn.
	aim = 0.75
	// inRealCode is how much more a probe costs among other code than in a trial, where
	// caches are warm, branches are predicted and nothing is written to the file.
	inRealCode = 1.5
	// countingShare is the cost of counting a call against that of tracing it.
	countingShare = 0.3
	// leastCalls is how many a site must have had since the last decision to be lowered.
	leastCalls = 32
)

// A meter follows what one site costs.
type meter struct {
	site      *Site
	id        uint32
	counter   uint32 // the id that its calls are counted under, once they are not timed
	lowerable bool
	isBody    bool // of a loop
	next      *meter

	timed, counted uint64  // calls until the last review
	calls          float64 // since the last decision
	cost           float64 // of that many calls at its present level, in nanoseconds
}

// account is guarded by its lock, which comes between a lane's and file's.
var account struct {
	lock
	due     int64 // the time of the next review
	cpu     int64 // at the last one
	took    int64 // how long that lasted
	credit  float64
	program float64 // CPU time since the last decision, less the probes'

	// File's lock guards additions to these.
	meters   *meter
	counters *counters
}

// meterSite needs file's lock.
func meterSite(site *Site, id uint32) {
	if settings.budget > 0 && id < logformat.MaxSites-1 {
		descriptor := logformat.Fields(*site.descriptor)
		publish(&account.meters, &meter{
			site: site, id: id, next: account.meters,
			lowerable: descriptor.Int(logformat.Lowerable) != 0, isBody: descriptor.Get("class") == string(logformat.LoopBody),
		})
	}
}

func meterCounters(c *counters) {
	if settings.budget > 0 {
		file.acquire()
		c.next = account.counters
		publish(&account.counters, c)
		file.release()
	}
}

// callsOf adds up a counter over all lanes.
func callsOf(id uint32) (calls uint64) {
	for c := account.counters; c != nil && id != 0; c = c.next {
		if uintptr(id) < c.size {
			// On a 32-bit machine a read can be torn, and is then absurd.
			if n := *counterAt(c.base, uintptr(id)) * logformat.CountInverse; n < logformat.MaxCount {
				calls += n
			}
		}
	}
	return calls
}

// reviewBudget takes no more than a fiftieth of the time, however often it is called.
func reviewBudget() {
	if settings.budget == 0 || nanotime() < account.due || !account.try() {
		return
	}
	began := nanotime()
	user, system := cpuTime()
	cpu := user + system
	if runtime.GOARCH == "wasm" { // which tells no CPU time, and has one thread
		cpu = began - file.status.First.Nanos
	}
	// Some systems count CPU time in steps of many milliseconds.
	if cpu > account.cpu && off == nil {
		settle(float64(cpu - account.cpu))
		account.cpu = cpu
	}
	// One long review was most likely held up by the kernel, and must not leave the probes unwatched for long.
	end := nanotime()
	account.due, account.took = end+min(max(500e3, 50*min(end-began, account.took)), 100e6), end-began
	account.release()
}

// settle enters the calls since the last review, which had that much CPU time, and acts on the balance.
func settle(cpu float64) {
	timedCost, countedCost := callCosts()
	var spent float64
	for m := account.meters; m != nil; m = m.next {
		timed, counted := max(callsOf(m.id), m.timed), max(callsOf(m.counter), m.counted)
		cost := float64(timed-m.timed)*timedCost + float64(counted-m.counted)*countedCost
		m.calls, m.cost, spent = m.calls+float64(timed-m.timed+counted-m.counted), m.cost+cost, spent+cost
		m.timed, m.counted = timed, counted
	}
	share, program := float64(settings.budget)/logformat.WholeBudget, max(cpu-spent, cpu/8)
	if account.cpu == 0 {
		account.credit = firstCredit
	}
	account.credit = min(max(account.credit+share*program-spent, -share*savedFor), firstCredit+share*savedFor)
	account.program += program
	if account.credit < 0 {
		lowerTo(aim*share*account.program, countedCost)
	} else if account.program < savedFor/4 {
		return
	}
	account.program = 0
	for m := account.meters; m != nil; m = m.next {
		m.calls, m.cost = 0, 0
	}
}

// callCosts returns what a call costs in nanoseconds: in this mode, and if it is only counted.
func callCosts() (timed, counted float64) {
	status := &file.status
	tick := 1.0
	if useCounter {
		tick = float64(status.Last.Nanos-status.First.Nanos) / float64(status.Last.Ticks-status.First.Ticks)
	}
	timed, counted = status.Cost.Full*tick*inRealCode, status.TraceCost.Full*tick*countingShare
	if !hasFastPaths() {
		// A counted call has one probe, and a timed one two.
		timed = status.TraceCost.Full * tick
		counted = timed / 2
	}
	if settings.mode == logformat.Count {
		timed = counted
	}
	return timed, counted
}

// lowerTo lowers the dearest sites until the calls since the last decision would have cost what is allowed.
func lowerTo(allowed, countedCost float64) {
	var fixed, flexible float64
	for m := account.meters; m != nil; m = m.next {
		if m.lowerable {
			flexible += m.cost
		} else {
			fixed += m.cost
		}
	}
	// If sites that must stay use up the budget, switching off all others would gain little.
	excess := flexible - max(allowed-fixed, allowed/4)
	for excess > 0 {
		var dearest float64
		for m := account.meters; m != nil; m = m.next {
			if m.mayLower() {
				dearest = max(dearest, m.cost)
			}
		}
		if dearest == 0 {
			return
		}
		// Taking all that come close bounds the number of rounds.
		for m := account.meters; m != nil && excess > 0; m = m.next {
			if before := m.cost; m.mayLower() && before >= 0.8*dearest {
				m.lower(countedCost)
				excess -= before - m.cost
			}
		}
	}
}

func (m *meter) mayLower() bool { return m.lowerable && m.calls >= leastCalls }

// lower takes a site one level down. Its open calls end as they began.
func (m *meter) lower(countedCost float64) {
	file.acquire()
	fields := logformat.Fields("").AddInt(logformat.Ticks, int64(now()-file.status.First.Ticks))
	if m.counter == 0 && settings.mode != logformat.Count && !m.isBody && siteCount < logformat.MaxSites-2 {
		siteCount++
		m.counter, m.cost = siteCount, min(m.cost, m.calls*countedCost)
		file.addFields(logformat.TagLevel, m.id, fields.Add(logformat.Level, logformat.Counted).AddInt(logformat.Counter, int64(m.counter)), rankCounts)
		m.site.countAs(&siteIDs[m.counter])
	} else {
		m.lowerable, m.cost = false, 0
		file.addFields(logformat.TagLevel, m.id, fields.Add(logformat.Level, logformat.Off), rankCounts)
		m.site.gate = gateAt(&shut)
	}
	file.release()
}
