package selectors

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
