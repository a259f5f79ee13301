package stuck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/table"
)

// word gives a hang its headline and evidence. Head is its first member.
func (d *diagnosis) word(h *model.Hang, head *goroutine) {
	switch h.Kind {
	case model.Deadlock:
		d.wordDeadlock(h, head)
	case model.Abandoned:
		d.wordAbandoned(h, head)
	case model.Leak, model.Behind:
		d.wordLeak(h, head)
	}
	if len(h.Behind) > 0 {
		verb, where := "wait", "at"
		count := h.Affected() - h.Goroutines
		if count == 1 {
			verb = "waits"
		} else if len(h.Behind) > 1 {
			where = table.FormatCount(h.Behind[0].Goroutines) + " of them at"
		}
		say(h, "%s %s behind that, %s %s.", table.Plural(count, "more goroutine"), verb, where, h.Behind[0].At)
	}
	say(h, "%s", d.certainty(h, head))
}

func say(h *model.Hang, format string, args ...any) {
	h.Evidence = append(h.Evidence, fmt.Sprintf(format, args...))
}

func (d *diagnosis) wordDeadlock(h *model.Hang, head *goroutine) {
	first, length := h.Members[0], 0
	for member := range head.cycle {
		if length++; length <= len(h.Members) {
			say(h, "%s", d.linkSentence(member, h.Members[length-1]))
		}
	}
	switch again := readsAgain(head); {
	case again != nil:
		if h.Cause = first.At; d.hasReturned(&holder{goroutine: head, taken: again.Taken}) {
			h.Cause = d.LockPlaceOf(again.Taken)
			say(h, "The call that took the lock has returned without releasing it.")
		}
		h.Headline = fmt.Sprintf("Deadlock: %s takes a read lock that its goroutine already has from %s, and a writer waits in between", first.At, d.LockPlaceOf(again.Taken))
	case length == 1 && d.isGuessedHolder(head):
		h.Headline = fmt.Sprintf("Deadlock: a goroutine waits at %s for a lock that it probably holds itself", first.At)
	case length == 1 && head.Operation.IsLock():
		h.Headline = fmt.Sprintf("Deadlock: a goroutine that holds a lock from %s takes it again at %s", first.WaitsFor.At, first.At)
		if one := d.holdersOf(head).culprit; d.hasReturned(one) {
			say(h, "The call that took the lock has returned without releasing it.")
		} else if first.WaitsFor.At == first.At && d.route(head, one) == "" {
			say(h, "An earlier pass through that line left it locked, as after an early return.")
		} else if route := d.route(head, one); route != "" {
			say(h, "It got there through %s.", route)
		}
	case length == 1:
		h.Headline = fmt.Sprintf("Deadlock: a goroutine that holds a slot of a channel from %s waits for another at %s", first.WaitsFor.At, first.At)
	default:
		h.Headline = fmt.Sprintf("Deadlock: %d goroutines wait for each other, at %s", length, first.At)
		if second := h.Members[1].At; second != first.At {
			h.Headline += " and " + second.String()
		}
	}
	if length > len(h.Members) {
		say(h, "The cycle goes on through %s.", table.Plural(length-len(h.Members), "more goroutine"))
	}
	if h.Cases > 1 {
		say(h, "It has happened %s, and the first has lasted %s.", table.Plural(h.Cases, "time"), table.FormatDuration(h.For))
	} else {
		say(h, "It has lasted %s.", table.FormatDuration(h.For))
	}
}

// route names the calls outside the standard library between the taking of a lock and g's wait, outermost first.
func (d *diagnosis) route(g *goroutine, one *holder) string {
	const most = 3
	var route []string
	frames := d.Backtrace(g.Backtrace).Frames
	for _, frame := range frames[slices.Index(frames, d.LockFrame(g.Backtrace))+1:] {
		if frame.Standard {
			continue
		}
		if route = append([]string{model.PlaceOf(frame, d.MainPackage).String()}, route...); frame.Function == d.functionAt(one.taken) {
			if len(route) == 1 && frame == d.LockFrame(one.taken) {
				return "" // which says nothing new
			} else if len(route) > 2*most {
				route = slices.Replace(route, most, len(route)-most, "others")
			}
			return strings.Join(route, ", then ")
		}
	}
	return ""
}

func (d *diagnosis) linkSentence(g *goroutine, m model.HangMember) string {
	text := fmt.Sprintf("Goroutine %d waits at %s %s", m.Goroutine, m.At, d.purpose(g))
	other := fmt.Sprint("goroutine ", m.WaitsFor.Goroutine)
	if m.WaitsFor.Goroutine == m.Goroutine {
		other = "it"
	}
	switch {
	case d.isGuessedHolder(g):
		return fmt.Sprintf("%s, which %s probably holds.", text, other)
	case g.Operation == trace.OnWriter && g.culprit.Operation == trace.OnReaders && g.culprit.Object == g.Object:
		return fmt.Sprintf("%s, behind %s, which wants to write.", text, other)
	case m.WaitsFor.Reader:
		return fmt.Sprintf("%s, which %s took for reading at %s.", text, other, m.WaitsFor.At)
	case d.holdersOf(g) != nil:
		return fmt.Sprintf("%s, which %s took at %s.", text, other, m.WaitsFor.At)
	case g.guessed:
		return fmt.Sprintf("%s, probably for %s.", text, other)
	}
	return fmt.Sprintf("%s, which %s last served at %s.", text, other, m.WaitsFor.At)
}

// purpose returns words that follow "waits".
func (d *diagnosis) purpose(g *goroutine) string {
	if all := d.holdersOf(g); all != nil && all.slots {
		return "for a slot of a channel"
	}
	return map[trace.Operation]string{
		trace.OnReceive: "to receive from a channel", trace.OnSend: "to send on a channel", trace.OnSelect: "in a select",
		trace.OnNothing: "on a nil channel or an empty select", trace.OnMutex: "for a lock", trace.OnWriter: "for a read lock",
		trace.OnReaders: "for a write lock", trace.OnDescriptor: "for the lock of a file or socket", trace.OnCond: "on a Cond", trace.OnWaitGroup: "on a WaitGroup",
	}[g.Operation]
}

func (d *diagnosis) wordAbandoned(h *model.Hang, head *goroutine) {
	all, holder := d.holdersOf(head), h.Members[0].WaitsFor
	if h.Headline = fmt.Sprintf("Abandoned lock: the lock taken at %s was never released", holder.At); all.slots {
		h.Headline = fmt.Sprintf("Abandoned slot: a channel's slot taken at %s was never given back", holder.At)
	}
	if !all.slots && all.culprit.goroutine != nil {
		h.Headline = fmt.Sprintf("Abandoned lock: the lock taken at %s is still held after that function has returned", holder.At)
	}
	switch one := all.culprit; {
	case one.goroutine == nil:
		say(h, "Goroutine %d took it there, and has ended.", one.id)
	case one.State == trace.Running:
		say(h, "Goroutine %d took it there, and returned from that function without releasing it.", one.id)
	default:
		say(h, "Goroutine %d took it there, returned from that function without releasing it, and went on to %s.", one.id, d.LockPlaceOf(one.Backtrace))
	}
	if h.Goroutines == 1 {
		say(h, "Goroutine %d has waited for it at %s for %s.", head.Goroutine.ID, h.Members[0].At, table.FormatDuration(h.For))
	} else {
		say(h, "%s wait for it, the first at %s for %s.", table.Plural(h.Goroutines, "goroutine"), h.Members[0].At, table.FormatDuration(h.For))
	}
	if h.Cases > 1 {
		say(h, "That line has left %s behind.", table.Plural(h.Cases, "lock"))
	}
}

func (d *diagnosis) wordLeak(h *model.Hang, head *goroutine) {
	first, kind := h.Members[0], "Goroutine leak"
	if len(h.Behind) > 0 || head.isMain() || head.isTest() {
		kind = "Hang"
	}
	subject, verb, object := fmt.Sprint("goroutine ", first.Goroutine), "waits", "it"
	if h.Cases > 1 {
		subject, verb, object = table.Plural(h.Cases, "goroutine"), "wait", "them"
	} else if head.isTest() {
		subject = first.Origin.Test
	}
	h.Headline = fmt.Sprintf("%s: %s %s %s at %s, and nothing is left to wake %s", kind, subject, verb, d.purpose(head), first.At, object)
	started := ""
	if first.Origin != nil && !head.isTest() {
		asker := first.Origin.Asker()
		started = fmt.Sprintf(" was started at %s, and", model.Place(asker))
	}
	say(h, "Goroutine %d%s has waited for %s.", first.Goroutine, started, table.FormatDuration(h.For))
	if text := d.desertion(head); text != "" {
		say(h, "%s", text)
	}
	for _, hold := range head.Holds() {
		if d.holders[resource{hold.Lock, hold.Shared}] != nil {
			say(h, "It holds a lock that others wait for, taken at %s.", d.LockPlaceOf(hold.Taken))
		}
	}
	if h.Cases > 1 {
		say(h, "Their number after each quarter of the run was %s, %s, %s and %s; their stacks take %s.",
			table.FormatCount(h.Growth[0]), table.FormatCount(h.Growth[1]), table.FormatCount(h.Growth[2]), table.FormatCount(h.Growth[3]), table.FormatBytes(h.StackBytes))
	}
}

// desertion says who was meant to wake a leaked goroutine, or is empty.
func (d *diagnosis) desertion(g *goroutine) string {
	if g.Operation == trace.OnNothing {
		return ""
	}
	usually := d.lineAt(g.Backtrace).wokenFrom
	switch quitter, last := d.quitter(g), d.endedPeer(g); {
	case quitter != nil && d.hasEnded(quitter.id):
		return fmt.Sprintf("Goroutine %d waited for the other side of that channel at %s, took another case of its select, and has ended.", quitter.id, d.LockPlaceOf(quitter.at))
	case quitter != nil:
		return fmt.Sprintf("Goroutine %d waited for the other side of that channel at %s, took another case of its select, and went on.", quitter.id, d.LockPlaceOf(quitter.at))
	case last != nil:
		return fmt.Sprintf("The last on the other side was goroutine %d, at %s, which has ended.", last.id, d.LockPlaceOf(last.at))
	case usually != 0:
		return fmt.Sprintf("Other waits at this line were ended from %s, which did not happen this time.", d.LockPlaceOf(usually))
	case d.lostChild(g) != nil:
		return fmt.Sprintf("Goroutine %d, which it had started, ended without waking it.", g.lastChild.id)
	case d.hasEnded(g.parent):
		return fmt.Sprintf("Goroutine %d, which started it, has ended.", g.parent)
	}
	return ""
}

func (d *diagnosis) certainty(h *model.Hang, head *goroutine) string {
	switch {
	case slices.ContainsFunc(slices.Collect(head.cycle), d.isGuessedHolder):
		return "This is inferred: only six locks of each goroutine are recorded, and one that has more may hold this one."
	case h.Proven && h.Kind != model.Leak:
		return "This is proven by the recorded holders, unless another goroutine is meant to unlock."
	case d.Deadlocked && h.Kind == model.Leak:
		return "This is proven: the runtime found all goroutines asleep."
	case d.Deadlocked:
		return "The runtime found all goroutines asleep; who waits for whom is partly inferred."
	case h.Proven:
		return "This is proven: such a wait cannot end."
	case h.Kind == model.Abandoned && head.Operation.IsLock() && !d.HoldersUnsure:
		return "The holder is recorded; that it will not come back to release the lock is inferred, and is wrong if that function is meant to return with it."
	case d.HoldersUnsure && head.Operation.IsLock():
		return "This is inferred: some locks were released by other goroutines than took them, so a holder may be out of date."
	case head.MoreObjects:
		return "This is inferred: only four channels of that select are recorded, and one of the others could still end the wait."
	case !d.knowsPast:
		return "This is inferred from who started whom, since not all uses of channels are known."
	}
	return "This is inferred from who used the channels and who started whom: a goroutine that has not done so yet could still end the wait."
}
