package logformat

// Request is the class of a site that stands for the requests of one name, from format 3.
//
// A request's name is known only once it has been routed. So its entry is that of a site with no name,
// and its frame and its exit, which is always a long event, have the site that it was last given.
// It is counted as it ends. One that ends with no name turned out to be no request.
const Request Class = "request"

// DefaultSlow is how long a request must last to be slow, in nanoseconds, unless
// INSTRUMENT_SLOW says otherwise or the build has the field Slow, because its selector has that option.
const DefaultSlow = 10e6

// ParseSlow reads a time above zero with its unit, such as 50ms or 1.5s.
func ParseSlow(text string) (nanos int64, ok bool) {
	number, unit := leadingDecimal(text)
	for unit != "" && unit[0] == ' ' {
		unit = unit[1:]
	}
	switch unit {
	case "us", "µs":
		number *= 1e3
	case "ms":
		number *= 1e6
	case "s":
		number *= 1e9
	case "m":
		number *= 60e9
	default:
		return 0, false
	}
	return int64(number + 0.5), 1 <= number && number < 1<<62
}
