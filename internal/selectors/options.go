package selectors

import (
	"strconv"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/nearest"
)

func optionNames() []string {
	return []string{"enter", "exit", "before", "after", "send", "receive", "args", "closures", "generated", "tests", "system", "slow", "depth", "color", "colour"}
}

func (p *fileParser) parseOption(line span) {
	name, rest := line.word()
	options := &p.rule.Options
	flag := map[string]*bool{
		"args": &options.Args, "closures": &options.Closures, "generated": &options.Generated,
		"tests": &options.Tests, "system": &options.System,
	}[name]
	place := Place(name)
	isMessage := place == Enter || place == Exit || place == Before || place == After || isHandoff(name)
	switch {
	case name == "depth":
		p.parseDepth(line, rest)
	case flag == nil && !isMessage && !isColorOption(name) && name != "slow":
		p.failOnUnknownOption(line, name)
	case p.rule.Exclude && name != "closures" && name != "generated" && name != "tests":
		p.fail(line.pos, "%s has no effect below an exclusion: move it below the rule that selects the function", name)
	case isMessage:
		if message := p.parseMessage(place, line.pos, rest); message != nil {
			options.Messages = append(options.Messages, message)
		}
	case name == "slow":
		options.Slow = p.parseSlow(rest)
	case flag == nil:
		options.Color = p.parseColor(rest)
	case !rest.done():
		p.fail(rest.pos, "%s takes nothing after it: each option goes on a line of its own", name)
	default:
		*flag = true
	}
}

func (p *fileParser) failOnUnknownOption(line span, name string) {
	if name == "" {
		name = line.text
	}
	switch near := nearest.Names(name, optionNames(), nearest.Slip(name)); {
	case len(near) > 0 && strings.EqualFold(near[0], name):
		p.fail(line.pos, "unknown option %q: options are in lower case, so write %s", name, near[0])
	case len(near) > 0:
		p.fail(line.pos, "unknown option %q: did you mean %s?", name, near[0])
	default:
		p.fail(line.pos, "unknown option %q: the options are %s; if this is a rule, indent it no further than line %d",
			name, strings.Join(optionNames()[:len(optionNames())-1], ", "), p.rule.Pos.Line)
	}
}

func isColorOption(word string) bool { return word == "color" || word == "colour" }

// startsColor tells the value of a color option from a comment.
func startsColor(s span) bool {
	if !s.done() {
		return true
	}
	if len(s.text) < 2 {
		return false
	}
	digits, _ := span{text: s.text[1:]}.word()
	return hexColor(strings.TrimSuffix(digits, "]")) != ""
}

func (p *fileParser) parseColor(s span) string {
	if p.failOnCurlyQuote(s) {
		return ""
	}
	var value string
	var rest span
	if strings.HasPrefix(s.text, `"`) {
		var ok bool
		if value, rest, ok = p.quoted(s); !ok {
			return ""
		}
	} else {
		value, rest = s.from(len(s.text) - len(strings.TrimPrefix(s.text, "#"))).word()
	}
	value = strings.ToLower(strings.TrimPrefix(value, "#"))
	color := hexColor(value)
	if color == "" {
		color = namedColor(value)
	}
	if color == "" {
		p.fail(s.pos, "a colour is #rrggbb, #rgb, or one of red, orange, yellow, green, teal, blue, purple, pink, brown and grey")
	} else if !rest.done() {
		p.fail(rest.pos, "unexpected %q after the colour", rest.text)
	}
	return color
}

func hexColor(digits string) string {
	if _, err := strconv.ParseUint(digits, 16, 32); err != nil {
		return ""
	}
	switch d := strings.ToLower(digits); len(d) {
	case 3:
		return string([]byte{'#', d[0], d[0], d[1], d[1], d[2], d[2]})
	case 6:
		return "#" + d
	}
	return ""
}

// namedColor has the values that CSS gives these names.
func namedColor(name string) string {
	return map[string]string{
		"red": "#ff0000", "orange": "#ffa500", "yellow": "#ffff00", "green": "#008000",
		"teal": "#008080", "blue": "#0000ff", "purple": "#800080", "pink": "#ffc0cb",
		"brown": "#a52a2a", "grey": "#808080", "gray": "#808080",
	}[name]
}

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
