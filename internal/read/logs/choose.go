package logs

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/read/trace"
)

// A Choice says which processes to read, and which time.
type Choice struct {
	Hosts []string
	PIDs  []int

	From, To             time.Duration // on the common clock of the chosen logs; a To of 0 is the end
	FromMoment, ToMoment Moment        // these take the place of From and To
}

// Choose returns the chosen logs, and the time on their common clock. They are closed with s.
func (s *Set) Choose(c Choice) (*Set, trace.Window, error) {
	chosen := &Set{logs: s.logs, warnings: slices.Clone(s.warnings), notes: slices.Clone(s.notes)}
	var pids []string
	for _, pid := range c.PIDs {
		pids = append(pids, strconv.Itoa(pid))
	}
	if err := chosen.keep("-host", c.Hosts, func(p *trace.Process) string { return p.Host }, isHost); err != nil {
		return nil, trace.Window{}, err
	}
	if err := chosen.keep("-pid", pids, func(p *trace.Process) string { return strconv.Itoa(p.PID) }, strings.EqualFold); err != nil {
		return nil, trace.Window{}, err
	}
	window, err := chosen.place(c)
	return chosen, window, err
}

// isHost ignores case, as the names of hosts do, and takes a name without its domain, or with wildcards.
func isHost(wanted, host string) bool {
	wanted, host = strings.ToLower(wanted), strings.ToLower(host)
	short, _, _ := strings.Cut(host, ".")
	matches, _ := path.Match(wanted, host) // a malformed pattern is only a name
	return matches || wanted == host || wanted == short
}

// keep drops the logs whose value matches none that is wanted, if any is.
func (s *Set) keep(flag string, wanted []string, valueOf func(*trace.Process) string, matches func(wanted, value string) bool) error {
	if len(wanted) == 0 {
		return nil
	}
	var known []string
	for _, log := range s.logs {
		known = append(known, cmp.Or(valueOf(log.Process()), "(unknown)"))
	}
	slices.Sort(known)
	known = slices.Compact(known)
	s.logs = slices.DeleteFunc(slices.Clone(s.logs), func(log trace.Log) bool {
		return !slices.ContainsFunc(wanted, func(one string) bool { return matches(one, valueOf(log.Process())) })
	})
	if len(s.logs) == 0 {
		const most = 12
		if len(known) > most {
			known = append(known[:most], fmt.Sprintf("and %d more", len(known)-most))
		}
		return fmt.Errorf("%s %s matches none of the logs, which have: %s", flag, strings.Join(wanted, ","), strings.Join(known, ", "))
	}
	for _, one := range wanted {
		warning := fmt.Sprintf("%s %s matches none of the logs.", flag, one)
		if !slices.ContainsFunc(known, func(value string) bool { return matches(one, value) }) && !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
	return nil
}

// place puts the chosen time on the common clock, and notes what it takes each moment for.
func (s *Set) place(c Choice) (trace.Window, error) {
	window := trace.Window{From: int64(c.From), To: int64(c.To)}
	if c.FromMoment.IsZero() && c.ToMoment.IsZero() {
		return window, nil
	}
	var length int64
	for i, offset := range s.Offsets() {
		length = max(length, offset+s.logs[i].Process().Elapsed)
	}
	start := alignedStart(s.logs[0].Process())
	end := start.Add(time.Duration(length))
	if start.IsZero() && (!c.FromMoment.at.IsZero() || !c.ToMoment.at.IsZero()) {
		return window, errors.New(s.logs[0].Process().Path + ": the log does not say when it began, so -from and -to cannot be times of day")
	}
	locate := func(flag string, m Moment, at time.Time) (int64, error) {
		spell := func(t time.Time) string { return t.In(at.Location()).Format("2006-01-02 15:04:05.999 -07:00") }
		if flag == "-from" && at.After(end) || flag == "-to" && !at.After(start) {
			return 0, fmt.Errorf("%s %s is %s, but the logs run from %s to %s", flag, m, spell(at), spell(start), spell(end))
		}
		if !start.IsZero() {
			s.notes = append(s.notes, fmt.Sprintf("%s %s is %s; times count from %s.", flag, m, spell(at), spell(start)))
		}
		return max(int64(at.Sub(start)), 0), nil
	}
	var err error
	if m := c.FromMoment; !m.IsZero() {
		if window.From, err = locate("-from", m, m.within(start, end, false)); err != nil {
			return window, err
		}
	}
	if m := c.ToMoment; !m.IsZero() {
		at := m.within(start.Add(time.Duration(window.From)), end, c.From != 0 || !c.FromMoment.IsZero())
		if window.To, err = locate("-to", m, at); err == nil && window.To < window.From {
			err = fmt.Errorf("-to %s is before -from %s", m, cmp.Or(c.FromMoment.text, c.From.String()))
		}
	}
	return window, err
}
