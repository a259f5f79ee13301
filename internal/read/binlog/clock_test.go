package binlog

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/logformat"
)

func markAt(ticks uint64, nanos, jump int64) logformat.Mark {
	return logformat.Mark{Reading: logformat.Reading{Ticks: ticks, Nanos: nanos}, Jump: jump}
}

func TestEachPieceHasItsOwnRate(t *testing.T) {
	// Two ticks a nanosecond, then a jump of a million ticks, then four ticks a nanosecond.
	status := logformat.Status{First: markAt(1000, 50, 0).Reading, Last: markAt(1_007_200, 2150, 0).Reading}
	c := newClock(&status, []logformat.Mark{markAt(1_003_200, 1150, 500_000), markAt(3000, 1050, 0)})
	for ticks, want := range map[uint64]int64{
		0: 0, 2000: 500, 3000: 1000,
		3150: 1050, 500_000: 1100, 1_003_200: 1100, // at the mean rate until the jump
		1_005_200: 1600, 1_007_200: 2100, 1_010_200: 3100,
		1<<63 + 2_000_000: maxNanos, // a damaged stamp must not pass for an early one
	} {
		if got := c.time(ticks); got != want {
			t.Errorf("tick %d is at %d ns, want %d", ticks, got, want)
		}
	}
	if got := c.duration(3000); got != 1000 || len(c.jumps) != 1 {
		t.Errorf("3000 ticks last %d ns, want 1000; the jumps are %v", got, c.jumps)
	}
}

func TestTimeNeverRunsBackwardsWhateverTheMarks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ticks := rapid.Uint64Range(0, 1<<50)
		marks := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) logformat.Mark {
			return markAt(ticks.Draw(t, "ticks"), rapid.Int64Range(0, 1<<50).Draw(t, "nanos"), rapid.Int64Range(-1, 1).Draw(t, "jump"))
		}), 2, 10).Draw(t, "marks")
		c := newClock(&logformat.Status{First: marks[0].Reading, Last: marks[1].Reading}, marks[2:])
		places := []uint64{ticks.Draw(t, "place")}
		for _, p := range c.pieces {
			places = append(places, p.from)
		}
		for _, at := range places {
			now := c.time(at)
			if before := c.time(max(at, 1) - 1); before > now || before < 0 || now > maxNanos {
				t.Fatalf("tick %d is at %d ns, and the one before at %d", at, now, before)
			}
			if back := c.ticks(now); c.time(back) != now || back > max(at, c.first) {
				t.Fatalf("tick %d is at %d ns, which leads back to tick %d", at, now, back)
			}
		}
	})
}
