package store

import "strconv"

// A model stands in for a real sensor. It uses only integers, so that every
// machine gets the same readings.
type model struct {
	night, swing, noise int // hundredths of a degree
	warmestHour         int
}

var sensors = map[string]model{
	"roof":  {night: 900, swing: 2400, noise: 120, warmestHour: 13},
	"bench": {night: 1400, swing: 1200, noise: 60, warmestHour: 15},
	"soil":  {night: 1600, swing: 300, noise: 20, warmestHour: 17},
}

// record returns readings in the form that decode reads.
func (m model) record(seconds int) string {
	const minutesPerDay, warmMinutes = 24 * 60, 7 * 60
	var text []byte
	last, random := 0, uint32(m.night)
	for second := 0; second < seconds; second++ {
		fromPeak := second/60%minutesPerDay - m.warmestHour*60
		warmth := max(0, m.swing-m.swing*fromPeak/warmMinutes*fromPeak/warmMinutes)
		random = random*1664525 + 1013904223
		value := m.night + warmth + int(random>>16)%m.noise
		text = append(strconv.AppendInt(text, int64(value-last), 10), '\n')
		last = value
	}
	return string(text)
}
