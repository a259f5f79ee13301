package logformat

// The default and the least INSTRUMENT_LIMIT, in bytes.
const (
	DefaultLimit = 2e9
	MinLimit     = 64e3
)

// DefaultSampleRate is for builds with hooks. Most kernels look at their timers at least this often.
const DefaultSampleRate = 250

// MaxSampleRate bounds INSTRUMENT_SAMPLE. It is about where the kernel's timers stop keeping up.
const MaxSampleRate = 1000

// ParseLimit reads a size such as 256MB, 1.5GiB or 100000. KB, MB, GB and TB are
// powers of 1000, so a log is within its limit by either reading of the unit.
func ParseLimit(text string) (bytes int64, ok bool) {
	size, rest := leadingDecimal(text)
	if rest == text {
		return 0, false
	}
	var unit []byte
	for _, c := range []byte(rest) {
		if c != ' ' {
			unit = append(unit, c|0x20)
		}
	}
	decimal, binary := 1.0, 1.0
	for _, prefix := range [...]string{"", "k", "m", "g", "t"} {
		switch string(unit) {
		case prefix, prefix + "b":
			return int64(size*decimal + 0.5), size*decimal < 1<<62
		case prefix + "ib":
			return int64(size*binary + 0.5), size*binary < 1<<62 && prefix != ""
		}
		decimal, binary = decimal*1000, binary*1024
	}
	return 0, false
}

// leadingDecimal is LeadingNumber for one that may have a fraction.
func leadingDecimal(text string) (number float64, rest string) {
	whole, rest := LeadingNumber(text)
	if number = float64(whole); rest != text && rest != "" && rest[0] == '.' {
		place := 0.1
		for rest = rest[1:]; rest != "" && '0' <= rest[0] && rest[0] <= '9'; rest = rest[1:] {
			number += place * float64(rest[0]-'0')
			place /= 10
		}
	}
	return number, rest
}
