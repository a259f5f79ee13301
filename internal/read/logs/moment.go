package logs

import (
	"errors"
	"strings"
	"time"
)

// A Moment is a time as people give it for an incident: on the wall clock, or before
// the end of the logs. The zero Moment is none.
type Moment struct {
	text      string
	at        time.Time
	anyDay    bool // at gives only the time of day, and the zone
	beforeEnd time.Duration
}

// ParseMoment takes a time of day such as 15:32:00, an RFC 3339 time, or a negative duration
// such as -30s. Seconds and the zone may be left out; the zone is then that of local.
func ParseMoment(text string, local *time.Location) (Moment, error) {
	if d, err := time.ParseDuration(text); err == nil && d < 0 {
		return Moment{text: text, beforeEnd: -d}, nil
	}
	spelled := strings.ToUpper(strings.TrimSpace(text))
	for _, date := range []string{"", "2006-01-02T", "2006-01-02 "} {
		for _, clock := range []string{"15:04:05", "15:04"} {
			for _, zone := range []string{"", "Z07:00", "Z0700"} {
				// A date keeps a time of day clear of the zones of year 0.
				layout, value := date+clock+zone, spelled
				if date == "" {
					layout, value = "2006 "+layout, "2000 "+value
				}
				if at, err := time.ParseInLocation(layout, value, local); err == nil {
					if _, offset := at.Zone(); zone != "" {
						at = at.In(time.FixedZone("", offset))
					}
					return Moment{text: text, at: at, anyDay: date == ""}, nil
				}
			}
		}
	}
	return Moment{}, errors.New("want a number with a unit, such as 1.5s, or -30s for before the end; or a time such as 15:32:00 or 2026-03-01T15:32:00Z")
}

// String returns the moment as it was given.
func (m Moment) String() string { return m.text }

// IsZero reports whether m is none.
func (m Moment) IsZero() bool { return m.text == "" }

// within returns the moment for logs that run from start to end. A time of day is taken on
// the day that puts it inside them or else nearest; of several such, the first or the last.
func (m Moment) within(start, end time.Time, first bool) time.Time {
	if m.beforeEnd != 0 {
		return end.Add(-m.beforeEnd)
	}
	if !m.anyDay {
		return m.at
	}
	anchor := end.In(m.at.Location())
	if first {
		anchor = start.In(m.at.Location())
	}
	var best time.Time
	var leastOff time.Duration
	for day := -1; day <= 1; day++ {
		at := time.Date(anchor.Year(), anchor.Month(), anchor.Day()+day, m.at.Hour(), m.at.Minute(), m.at.Second(), m.at.Nanosecond(), m.at.Location())
		if off := max(start.Sub(at), at.Sub(end), 0); best.IsZero() || off < leastOff || off == leastOff && !first {
			best, leastOff = at, off
		}
	}
	return best
}
