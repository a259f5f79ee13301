package selectors

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A span is part of a line, and where it starts.
type span struct {
	text string
	pos  Position
}

// from returns what follows the first n bytes, less leading space.
func (s span) from(n int) span {
	rest := strings.TrimLeftFunc(s.text[n:], isSpace)
	return span{rest, s.pos.plus(len(s.text) - len(rest))}
}

// word splits off what comes before the first space, quote or comment.
func (s span) word() (string, span) {
	end := strings.IndexFunc(s.text, func(r rune) bool {
		return isSpace(r) || strings.ContainsRune("#\"`"+curlyQuotes, r)
	})
	if end < 0 {
		end = len(s.text)
	}
	return s.text[:end], s.from(end)
}

// done reports whether at most a comment is left.
func (s span) done() bool { return s.text == "" || s.text[0] == '#' }

// isSpace includes the invisible characters that come along with pasted text.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

const curlyQuotes = "“”„‟‘’«»"

type fileParser struct {
	selector *Selector
	source   Source
	mistakes Diagnostics

	inHeader        bool // below a header, even a faulty one
	project, author string
	rule            *Rule // the last since the header, even a faulty one
	ruleIndent      int
}

func (p *fileParser) fail(pos Position, format string, args ...any) {
	p.mistakes = append(p.mistakes, Diagnostic{pos, fmt.Sprintf(format, args...)})
}

func (p *fileParser) parse() {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(p.source.Text)
	if strings.ContainsRune(text, 0) {
		p.fail(Position{p.source.Name, 1, 1}, "this is a binary file, not a selector")
		return
	}
	for i, line := range strings.Split(text, "\n") {
		p.parseLine(span{strings.TrimRightFunc(line, isSpace), Position{p.source.Name, i + 1, 1}})
	}
}

func (p *fileParser) parseLine(whole span) {
	line := whole.from(0)
	indent := indentWidth(whole.text[:len(whole.text)-len(line.text)])
	word, rest := line.word()
	switch {
	case line.done():
	case len(whole.text) > maxLineLength:
		p.fail(whole.pos, "the line has %d bytes, and the limit is %d", len(whole.text), maxLineLength)
	case strings.HasPrefix(line.text, "//"):
		p.fail(line.pos, "a comment starts with #, not //")
	case line.text[0] == '[':
		p.parseHeader(line)
	case p.rule != nil && indent > p.ruleIndent:
		p.parseOption(line)
	case p.rule == nil && p.inHeader && isColorOption(word) && startsColor(rest):
		p.selector.projectColors[p.project] = p.parseColor(rest)
	case slices.Contains(optionNames(), word) && (!endsName(rest) || isColorOption(word) && startsColor(rest)):
		p.fail(line.pos, "%s is an option: put it below a rule, and indent it further than that rule", word)
	default:
		p.ruleIndent = indent
		p.parseRule(line)
	}
}

// indentWidth measures an indent as a terminal shows it.
func indentWidth(indent string) int {
	width := 0
	for _, r := range indent {
		if r == '\t' {
			width += 8 - width%8
		} else if unicode.IsSpace(r) {
			width++
		}
	}
	return width
}

func (p *fileParser) parseHeader(line span) {
	p.inHeader, p.project, p.author, p.rule = true, "", "", nil
	var fields []span
	rest := line.from(1)
	for !strings.HasPrefix(rest.text, "]") {
		if rest.done() {
			hint := ""
			if startsColor(rest) {
				hint = "; a colour goes on the next line, as in: color #1b9e77"
			}
			p.fail(rest.pos, "the header lacks its closing ]%s", hint)
			return
		}
		field, after, ok := p.headerField(rest)
		if !ok {
			return
		}
		fields, rest = append(fields, span{field, rest.pos}), after
	}
	switch after := rest.from(1); {
	case len(fields) == 0 || fields[0].text == "":
		p.fail(line.pos, "the header names no project: write [project] or [project author]")
	case len(fields) > 2:
		p.fail(fields[2].pos, "a header is [project author]: put a name that has spaces in \"quotes\"")
	case !after.done():
		p.fail(after.pos, "unexpected %q after the header: a rule goes on a line of its own", after.text)
	case len(fields) == 2:
		p.project, p.author = fields[0].text, fields[1].text
	default:
		p.project = fields[0].text
	}
}

func (p *fileParser) headerField(s span) (field string, rest span, ok bool) {
	if p.failOnCurlyQuote(s) {
		return "", s, false
	}
	if s.text[0] == '"' {
		field, rest, ok = p.quoted(s)
	} else {
		end := strings.IndexFunc(s.text+"]", func(r rune) bool { return isSpace(r) || r == ']' || r == '#' })
		field, rest, ok = s.text[:end], s.from(end), true
	}
	if strings.ContainsFunc(field, unicode.IsControl) {
		p.fail(s.pos, "the name %q holds a control character", field)
		return "", s, false
	}
	return field, rest, ok
}

// quoted reads the Go string literal that s starts with.
func (p *fileParser) quoted(s span) (value string, rest span, ok bool) {
	end := literalEnd(s.text)
	if end < 0 {
		if i := strings.IndexAny(s.text, curlyQuotes); i < 0 || !p.failOnCurlyQuote(s.from(i)) {
			p.fail(s.pos, "the string lacks its closing quote")
		}
		return "", s, false
	}
	value, err := strconv.Unquote(s.text[:end])
	if err != nil {
		p.fail(s.pos, `the string has an escape that Go does not know: write \\ for a backslash`)
		return "", s, false
	}
	return value, s.from(end), true
}

// literalEnd returns the length of the string or rune literal that starts text,
// or -1 if it is not closed.
func literalEnd(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && text[0] != '`' {
			i++
		}
	}
	return -1
}

func (p *fileParser) failOnCurlyQuote(s span) bool {
	r, _ := utf8.DecodeRuneInString(s.text)
	if !strings.ContainsRune(curlyQuotes, r) {
		return false
	}
	p.fail(s.pos, `%c is a curly quote, as word processors type them: use a straight "`, r)
	return true
}

func (p *fileParser) parseRule(line span) {
	p.rule = &Rule{
		Pos: line.pos, BuiltIn: p.source.BuiltIn, Project: p.project, Author: p.author,
		number: len(p.selector.Rules),
	}
	p.selector.Rules = append(p.selector.Rules, p.rule)
	body := line
	if p.rule.Exclude = line.text[0] == '!'; p.rule.Exclude {
		body = line.from(1)
	}
	if body.done() {
		p.fail(line.pos, "! needs a name after it")
		return
	}
	length := p.parseMeaning(body)
	if length == 0 {
		p.rule.pattern, length = p.parseName(body)
	}
	p.rule.Text = line.text[:len(line.text)-len(body.text)+length]
}

// parseName reads a pattern. Its length is 0 if it has a mistake.
func (p *fileParser) parseName(s span) (_ pattern, length int) {
	name, length, bad := parsePattern(s.text)
	if bad != nil && !p.failOnCurlyQuote(s.from(bad.offset)) {
		p.fail(s.from(bad.offset).pos, "%s", bad.message)
	}
	return name, length
}
