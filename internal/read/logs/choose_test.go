package logs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/read/trace"
)

type bareLog struct {
	trace.Log
	process trace.Process
}

func (l *bareLog) Process() *trace.Process { return &l.process }

func TestMoments(t *testing.T) {
	local := time.FixedZone("", 2*3600)
	start := time.Date(2026, 3, 1, 23, 0, 0, 0, local)
	for _, c := range []struct {
		length         time.Duration
		from, to, want string
	}{
		{2 * time.Hour, "23:30:00", "23:30:01.5", "30m0s 30m1.5s"},
		{2 * time.Hour, "23:59", "0:01", "59m0s 1h1m0s"},
		{2 * time.Hour, "21:30:00Z", "", "30m0s 0s"},
		{2 * time.Hour, "2026-03-01T22:00:00+00:00", "2026-03-02 00:30", "1h0m0s 1h30m0s"},
		{2 * time.Hour, "2026-03-01t21:00:00.25z", "", "250ms 0s"},
		{2 * time.Hour, "-30s", "-1s", "1h59m30s 1h59m59s"},
		{2 * time.Hour, "-3h", "", "0s 0s"},
		{2 * time.Hour, "22:00", "02:00", "0s 3h0m0s"},
		{50 * time.Hour, "12:00", "12:01", "37h0m0s 37h1m0s"},
		{50 * time.Hour, "", "00:30", "0s 49h30m0s"},
		{2 * time.Hour, "02:00", "", "-from 02:00 is 2026-03-02 02:00:00 +02:00, but the logs run from 2026-03-01 23:00:00 +02:00 to"},
		{2 * time.Hour, "", "22:00", "-to 22:00 is 2026-03-01 22:00:00 +02:00, but"},
		{2 * time.Hour, "23:31", "23:30", "-to 23:30 is before -from 23:31"},
	} {
		var choice Choice
		choice.FromMoment, _ = ParseMoment(c.from, local)
		choice.ToMoment, _ = ParseMoment(c.to, local)
		_, window, err := Join(&bareLog{process: trace.Process{Start: start.UTC(), Elapsed: int64(c.length)}}).Choose(choice)
		got := fmt.Sprint(time.Duration(window.From), time.Duration(window.To))
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("from %q to %q: got %s, want %s", c.from, c.to, got, c.want)
		}
	}
	for _, bad := range []string{"", "15", "25:00", "15:32:61", "2026-02-30T10:00:00Z", "-30", "yesterday"} {
		if _, err := ParseMoment(bad, local); err == nil {
			t.Errorf("%q is taken for a time", bad)
		}
	}
}

func TestHostsAndPIDs(t *testing.T) {
	set := Join(
		&bareLog{process: trace.Process{Path: "a", Host: "web1.example.com", PID: 1}},
		&bareLog{process: trace.Process{Path: "b", Host: "web12", PID: 1}},
		&bareLog{process: trace.Process{Path: "c", Host: "web12", PID: 7}},
	)
	for want, choice := range map[string]Choice{
		"[a] []":                                 {Hosts: []string{"WEB1"}},
		"[a b c] []":                             {Hosts: []string{"web*"}},
		"[b] []":                                 {Hosts: []string{"web12"}, PIDs: []int{1}},
		"[c] [-pid 8 matches none of the logs.]": {PIDs: []int{7, 8}},
		"-host db matches none of the logs, which have: web1.example.com, web12": {Hosts: []string{"db"}},
	} {
		chosen, _, err := set.Choose(choice)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(chosen.Paths(), chosen.Warnings())
		}
		if got != want {
			t.Errorf("%+v: got %s, want %s", choice, got, want)
		}
	}
}
