package selectors

import (
	"strings"
	"time"
)

// parseSlow reads the value of the option slow, in which a space may precede the unit.
func (p *fileParser) parseSlow(s span) time.Duration {
	text, _, _ := strings.Cut(s.text, "#")
	words := strings.FieldsFunc(text, isSpace)
	least, err := time.ParseDuration(strings.Join(words, ""))
	if err != nil || least <= 0 || len(words) > 1 && strings.ContainsAny(strings.Join(words[1:], ""), "0123456789") {
		p.fail(s.pos, "slow takes a time above zero with its unit, as in: slow 50ms")
		return 0
	}
	return least
}
