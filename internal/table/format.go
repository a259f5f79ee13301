package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// barWidth is the characters that a full Bar takes.
const barWidth = 20

// Format spells a cell for people to read. It does not escape text.
func (k Kind) Format(c Cell) string {
	if !c.Valid {
		return ""
	}
	switch k {
	case Count:
		return FormatCount(c.Int)
	case ID:
		return strconv.FormatInt(c.Int, 10)
	case Duration:
		return FormatDuration(c.Int)
	case Time:
		return strconv.FormatFloat(float64(c.Int)/1e6, 'f', 3, 64) + "ms"
	case Bytes:
		return FormatBytes(c.Int)
	case Share:
		return fmt.Sprintf("%.1f%%", 100*c.Float)
	case Bar:
		return bar(c.Float)
	case Change:
		return fmt.Sprintf("%+.1f%%", 100*c.Float)
	case Number:
		if size := math.Abs(c.Float); size >= 1000 && size < 1e18 {
			return FormatCount(int64(math.Round(c.Float)))
		}
		return strconv.FormatFloat(c.Float, 'g', 4, 64)
	}
	if c.Short != "" {
		return c.Short
	}
	return c.Text
}

// FormatCount spells n with commas between thousands.
func FormatCount(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// FormatDuration spells nanoseconds to three digits, as time.ParseDuration reads them.
func FormatDuration(ns int64) string {
	size := math.Abs(float64(ns))
	if size < 1000 {
		return strconv.FormatInt(ns, 10) + "ns"
	}
	scale, unit := 1e9, "s"
	if size < 999.5e3 {
		scale, unit = 1e3, "µs"
	} else if size < 999.5e6 {
		scale, unit = 1e6, "ms"
	}
	return threeDigits(ns, scale) + unit
}

// FormatBytes spells a size to three digits, in powers of a thousand.
func FormatBytes(n int64) string {
	size := math.Abs(float64(n))
	if size < 1000 {
		return strconv.FormatInt(n, 10) + "B"
	}
	scale, prefixes := 1e3, "kMGTPE"
	for size >= 999.5*scale {
		scale, prefixes = scale*1e3, prefixes[1:]
	}
	return threeDigits(n, scale) + prefixes[:1] + "B"
}

func threeDigits(n int64, scale float64) string {
	decimals := 0
	if size := math.Abs(float64(n)); size < 9.995*scale {
		decimals = 2
	} else if size < 99.95*scale {
		decimals = 1
	}
	return strconv.FormatFloat(float64(n)/scale, 'f', decimals, 64)
}

func bar(share float64) string {
	if !(share > 0) {
		return ""
	}
	eighths := max(1, int(math.Round(min(share, 1)*barWidth*8)))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// Plural spells a count with its noun, as in "1 call" and "2,000 processes".
func Plural[N int | int64](n N, noun string) string {
	switch {
	case noun == "":
		return FormatCount(int64(n))
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return FormatCount(int64(n)) + " " + noun
}

// Clip cuts a text to so many characters, of which the last then says so.
func Clip(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length-1]) + "…"
	}
	return text
}
