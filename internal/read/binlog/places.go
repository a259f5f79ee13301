package binlog

import (
	"cmp"
	"encoding/hex"
	"net/netip"
	"slices"
	"strings"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// addPlaces reads the records in which hooks keep figures by backtrace, from format 3.
func addPlaces(p *trace.Process, found *records, f *facts) (intact bool) {
	p.Backtraces, p.HasPlaces = f.backtraces.list, hasPlaces(&found.header)
	p.ThreadClock, p.HoldersUnsure = found.has(logformat.ThreadClock), found.has(logformat.HoldersUnsure)
	p.HasStreams, p.Peers = found.has(logformat.HasStreams), readPeers(found)
	if p.HasStreams {
		p.Boot, _, _ = strings.Cut(found.fields(logformat.TagHome).Get(logformat.HomeLock), " ")
		p.Uptime = found.status.First.Nanos
	}
	for _, left := range valuesOf[logformat.LeftLock](found.contents, logformat.TagLeftLocks) {
		if left.Lock != 0 {
			p.LeftLocks = append(p.LeftLocks, trace.LeftLock{
				Hold: f.holdOf(left.Lock, left.Taken), Goroutine: f.origins.goroutine(left.Goroutine, 0, left.Origin), Time: min(f.clock.time(left.At), p.Elapsed),
			})
		}
	}
	// A process that is alive or killed can be caught in the middle of writing these.
	mayBeTorn, torn := !found.has(logformat.Ended), false
	for _, quota := range valuesOf[logformat.Quota](found.contents, logformat.TagQuota) {
		if quota.Check != quota.Sum() {
			torn = true
		} else if quota.ThrottledNanos < maxBytes && quota.Periods < logformat.MaxCount {
			p.Quota = trace.Quota{CPUs: float64(quota.MilliCPUs) / 1000, Periods: int64(quota.Periods), Throttled: int64(quota.ThrottledNanos)}
		}
	}
	for _, r := range found.records[logformat.TagCensus] {
		census, ok := readCensus(r.payload, f)
		// A collection may be the last thing that a killed process did.
		if torn = torn || !ok; census != nil && (census.Time <= p.Elapsed || !p.Snapshot) {
			census.Time = min(census.Time, p.Elapsed)
			p.Censuses = append(p.Censuses, *census)
		}
	}
	slices.SortFunc(p.Censuses, func(a, b trace.Census) int { return cmp.Compare(a.Cycle, b.Cycle) })
	intact = !torn || mayBeTorn
	for stack, stored := range valuesOf[logformat.StackSums](found.contents, logformat.TagStackSums) {
		if sums, ok := readSums(stored, f); !ok {
			intact = false
		} else if sums != (trace.BacktraceSums{}) {
			sums.Backtrace = f.backtraces.id(stack)
			p.BacktraceSums = append(p.BacktraceSums, sums)
		}
	}
	return intact
}

func readPeers(found *records) map[trace.PeerID]trace.Peer {
	peers := map[trace.PeerID]trace.Peer{}
	for _, r := range found.records[logformat.TagPeer] {
		f := r.fields()
		role := logformat.Role(f.Int("role"))
		peer := trace.Peer{Kind: f.Get("kind"), Dialed: role == logformat.Dialed, Accepted: role == logformat.Accepted}
		address, _ := hex.DecodeString(f.Get("address")) // the record's checksum has vouched for it
		switch host, _ := netip.AddrFromSlice(address); {
		case peer.Kind != "tcp":
			// A name that is no path starts with a NUL, for which tools write "@".
			peer.Name = strings.Replace(strings.TrimRight(string(address), "\x00"), "\x00", "@", 1)
		case !host.IsValid():
		case f.Int("port") == 0:
			peer.Name = host.String()
		default:
			peer.Name = netip.AddrPortFrom(host, uint16(f.Int("port"))).String()
		}
		peers[trace.PeerID(r.id)] = peer
	}
	return peers
}

// readCensus returns nil for a record that is unused.
func readCensus(payload []byte, f *facts) (_ *trace.Census, intact bool) {
	heads := view[logformat.Census](payload)
	if len(heads) == 0 || heads[0].Check == 0 {
		return nil, true
	}
	head, residents := heads[0], view[logformat.Residents](payload[unsafe.Sizeof(heads[0]):])
	if head.Count > uint64(len(residents)) || head.Check != head.Sum(residents[:head.Count]) {
		return nil, false
	}
	census := &trace.Census{
		Time: f.clock.time(head.At), Cycle: int64(head.Cycle % logformat.MaxCount),
		Marked: int64(head.Marked % maxBytes), StackBytes: int64(head.StackBytes % maxBytes), Unit: int64(head.Unit % maxBytes),
	}
	for _, r := range residents[:head.Count] {
		census.Residents = append(census.Residents, trace.Residents{Backtrace: f.backtraces.id(r.Stack), Allocations: allocations(uint64(r.Objects+0.5), uint64(r.Bytes))})
	}
	return census, true
}

// readSums knows damage by figures that no process of that age could reach.
func readSums(stored *logformat.StackSums, f *facts) (sums trace.BacktraceSums, intact bool) {
	const mostGoroutines, mostProcessors, mostBytesPerNano = 1 << 24, 1 << 12, 1 << 14
	age := float64(f.process.Elapsed + 1e9)
	intact = true
	decode := func(counter uint64, most float64) int64 {
		value := counter * logformat.CountInverse
		intact = intact && float64(value) <= min(most, 1<<62)
		return int64(value)
	}
	for state, ticks := range stored.Ticks {
		sums.Waited[states[state]] = f.clock.duration(float64(decode(ticks, age*mostGoroutines)))
	}
	sums.Waits, sums.CPU = decode(stored.Waits, age*mostProcessors), decode(stored.CPU, age*mostProcessors)
	sums.Allocated = trace.Allocations{Objects: decode(stored.Objects, age*mostProcessors), Bytes: decode(stored.Bytes, age*mostBytesPerNano)}
	return sums, intact
}
