package selectors

import (
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"strconv"
	"strings"
)

// A Place says when a message is recorded.
type Place string

// The places are the options of the same name.
const (
	Enter  Place = "enter"
	Exit   Place = "exit"
	Before Place = "before"
	After  Place = "after"
)

// A Message is an enter, exit, before, after, send or receive option.
type Message struct {
	Place  Place
	Pos    Position // of the option's name
	Callee string   // of Before and After, as written; see Matcher.MatchCall
	Format string   // for fmt.Sprintf, without quotes or escapes
	Args   []Expression
	// Handoff is set for send and receive. Their Place is Enter or Exit, and their one argument is the key.
	Handoff Handoff

	callee    glob
	calleePos Position
}

// An Expression is one line of Go with valid syntax, in which $1, $2 and so on
// may stand for the function's results.
type Expression struct {
	Text    string
	Pos     Position
	Results []Result // in the order written; only in Exit messages
}

// A Result is one $N in an expression.
type Result struct {
	N   int // from 1
	Pos Position
	End Position // just after it
}

// Expand returns e as Go, with each $N replaced by what name returns for it.
func (e Expression) Expand(name func(Result) string) string {
	var code strings.Builder
	done := 0
	for _, r := range e.Results {
		code.WriteString(e.Text[done : r.Pos.Column-e.Pos.Column])
		code.WriteString(name(r))
		done = r.End.Column - e.Pos.Column
	}
	return code.String() + e.Text[done:]
}

func (p *fileParser) parseMessage(place Place, pos Position, s span) *Message {
	if isHandoff(string(place)) {
		return p.parseHandoff(Handoff(place), Enter, pos, s)
	}
	if word, rest := s.word(); isHandoff(word) && (place == Enter || place == Exit) {
		return p.parseHandoff(Handoff(word), place, pos, rest)
	}
	m := &Message{Place: place, Pos: pos}
	example := string(place) + ` "n=%d", n`
	if place == Before || place == After {
		example = string(place) + ` retry "attempt %d", n`
		m.calleePos = s.pos
		m.Callee, s = s.word()
		name, bad := normalize(strings.TrimSuffix(m.Callee, ","))
		if m.Callee == "" || bad != nil {
			p.fail(m.calleePos, "%s needs the name of a called function, as in: %s", place, example)
			return nil
		}
		m.callee = newGlob(name)
	}
	if p.failOnCurlyQuote(s) {
		return nil
	}
	if s.done() || s.text[0] != '"' && s.text[0] != '`' {
		p.fail(s.pos, "%s needs a format in double quotes, as in: %s", place, example)
		return nil
	}
	formatPos, mistakes := s.pos, len(p.mistakes)
	var ok bool
	if m.Format, s, ok = p.quoted(s); !ok {
		return nil
	}
	if !s.done() && s.text[0] != ',' {
		p.fail(s.pos, "a comma must follow the format, as in: %s", example)
		return nil
	}
	for !s.done() {
		var e Expression
		e, s = p.parseExpression(s.from(1))
		if len(e.Results) > 0 && place != Exit {
			p.fail(e.Results[0].Pos, "$%d is a result, which only an exit message can use", e.Results[0].N)
		}
		m.Args = append(m.Args, e)
	}
	if len(p.mistakes) > mistakes {
		return nil
	}
	if want, known := countOperands(m.Format); known && want != len(m.Args) {
		p.selector.warnings = append(p.selector.warnings, Diagnostic{formatPos,
			fmt.Sprintf("the format takes %d values but is given %d (a percent sign is written %%%%)", want, len(m.Args))})
	}
	return m
}

// parseExpression reads up to the next comma outside brackets, or the comment.
func (p *fileParser) parseExpression(s span) (Expression, span) {
	e := Expression{Pos: s.pos}
	end, depth := 0, 0
	for end < len(s.text) && s.text[end] != '#' && (s.text[end] != ',' || depth > 0) {
		length := 1
		switch at := (span{s.text[end:], s.pos.plus(end)}); at.text[0] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '"', '`', '\'':
			if length = literalEnd(at.text); length < 0 {
				length = len(at.text)
			}
		case '$':
			length = len(at.text) - len(strings.TrimLeft(at.text[1:], "0123456789"))
			n, err := strconv.Atoi(at.text[1:length])
			if err != nil || n == 0 {
				p.fail(at.pos, "results are $1, $2 and so on; a named result or parameter needs no $")
				return e, span{}
			}
			e.Results = append(e.Results, Result{n, at.pos, at.pos.plus(length)})
		case '/':
			if strings.HasPrefix(at.text, "//") || strings.HasPrefix(at.text, "/*") {
				p.fail(at.pos, "a comment starts with #, not %s", at.text[:2])
				return e, span{}
			}
		default:
			if p.failOnCurlyQuote(at) {
				return e, span{}
			}
		}
		end += length
	}
	e.Text = strings.TrimRightFunc(s.text[:end], isSpace)
	p.checkSyntax(e)
	return e, s.from(end)
}

func (p *fileParser) checkSyntax(e Expression) {
	if e.Text == "" {
		p.fail(e.Pos, "an expression must follow the comma")
		return
	}
	// A name of the same length keeps the parser's offsets true.
	_, err := parser.ParseExpr(e.Expand(func(r Result) string { return strings.Repeat("_", r.End.Column-r.Pos.Column) }))
	var list scanner.ErrorList
	if errors.As(err, &list) {
		p.fail(e.Pos.plus(list[0].Pos.Offset), "syntax error in %q: %s", e.Text, list[0].Msg)
	}
}

// countOperands returns how many values a format consumes, which is not known
// if it picks them by index.
func countOperands(format string) (n int, known bool) {
	for {
		_, rest, found := strings.Cut(format, "%")
		if !found {
			return n, true
		}
		verb := strings.TrimLeft(rest, "+-# .0123456789*")
		n += strings.Count(rest[:len(rest)-len(verb)], "*")
		switch {
		case verb == "":
			return n + 1, true
		case verb[0] == '[':
			return 0, false
		case verb[0] != '%':
			n++
		}
		format = verb[1:]
	}
}

// A Handoff says which end of a queue a message marks.
type Handoff string

// The ends are the options of the same name.
const (
	Send    Handoff = "send"
	Receive Handoff = "receive"
)

func isHandoff(word string) bool { return Handoff(word) == Send || Handoff(word) == Receive }

// parseHandoff reads what follows "send" or "receive".
func (p *fileParser) parseHandoff(end Handoff, place Place, pos Position, s span) *Message {
	if s.done() {
		p.fail(s.pos, "%s needs a key: a Go expression that prints the same at both ends of the queue, as in: %[1]s job.ID", end)
		return nil
	}
	mistakes := len(p.mistakes)
	key, rest := p.parseExpression(s)
	switch {
	case len(p.mistakes) > mistakes:
	case !rest.done():
		p.fail(rest.pos, "%s takes one key: to join several values, write [...]any{a, b}", end)
	case len(key.Results) > 0 && place != Exit:
		p.fail(key.Results[0].Pos, "$%d is a result, so write: exit %s %s", key.Results[0].N, end, key.Text)
	default:
		return &Message{Place: place, Pos: pos, Handoff: end, Args: []Expression{key}}
	}
	return nil
}
