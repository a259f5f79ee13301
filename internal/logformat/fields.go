package logformat

// Fields is a sequence of "key=value\x00". Readers skip keys that they do not
// know, so adding one needs no new format version.
//
// The code here imports nothing, not even strconv, because the recorder runs it
// in programs whose standard library may itself hold probes.
type Fields string

// Add appends a field, unless the value is empty.
func (f Fields) Add(key, value string) Fields {
	if value == "" {
		return f
	}
	return f.AddList(key, []string{value})
}

// AddList appends one field for each value. A NUL in a value becomes a space.
func (f Fields) AddList(key string, values []string) Fields {
	var room [256]byte // enough for most, and on the stack
	out := append(room[:0], f...)
	for _, value := range values {
		out = append(append(out, key...), '=')
		for _, c := range []byte(value) {
			if c == 0 {
				c = ' '
			}
			out = append(out, c)
		}
		out = append(out, 0)
	}
	return Fields(out)
}

// AddInt appends a positive number; any other is left out.
func (f Fields) AddInt(key string, n int64) Fields {
	if n <= 0 {
		return f
	}
	return f.Add(key, Decimal(uint64(n)))
}

// List returns every value of key.
func (f Fields) List(key string) []string {
	var values []string
	for value, rest := f.find(key); rest >= 0; value, rest = f.find(key) {
		values, f = append(values, value), f[rest:]
	}
	return values
}

// Has reports whether key has that value, among others.
func (f Fields) Has(key, wanted string) bool {
	for value, rest := f.find(key); rest >= 0; value, rest = f.find(key) {
		if f = f[rest:]; value == wanted {
			return true
		}
	}
	return false
}

// Get returns the first value of key, or "".
func (f Fields) Get(key string) string {
	value, _ := f.find(key)
	return value
}

// find returns the first value of key and where the next field begins, or -1. It does
// not allocate, since a probe's first call uses it and the program may be counting.
func (f Fields) find(key string) (value string, rest int) {
	start := 0
	for i := 0; i < len(f); i++ {
		if f[i] != 0 {
			continue
		}
		field := string(f[start:i])
		if len(field) > len(key) && field[len(key)] == '=' && field[:len(key)] == key {
			return field[len(key)+1:], i + 1
		}
		start = i + 1
	}
	return "", -1
}

// Int returns the number that starts the value of key, or 0.
func (f Fields) Int(key string) int64 {
	n, _ := LeadingNumber(f.Get(key))
	return int64(n)
}

// Decimal spells n in base 10.
func Decimal(n uint64) string {
	var digits [20]byte
	for i := len(digits) - 1; ; i-- {
		digits[i] = byte('0' + n%10)
		if n /= 10; n == 0 {
			return string(digits[i:])
		}
	}
}

// LeadingNumber parses up to 18 decimal digits at the start of s.
func LeadingNumber(s string) (n uint64, rest string) {
	i := 0
	for ; i < len(s) && i < 18 && '0' <= s[i] && s[i] <= '9'; i++ {
		n = n*10 + uint64(s[i]-'0')
	}
	return n, s[i:]
}
