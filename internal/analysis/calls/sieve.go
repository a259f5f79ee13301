package calls

import "github.com/instrument/instrument/internal/read/trace"

// A sieve picks the events that the filter keeps. Whether -min and -from keep a
// call is known only at its exit, so its entry and notes are held back until
// then, or until a call inside it passes: what is around that one passes too.
type sieve struct {
	*Selection
	kept  []Event
	notes []trace.Note
}

// maxHeld bounds the notes held for a call that has already run for Filter.Min.
// Past it the call is kept, even if compensation then takes it below Min.
const maxHeld = 4096

// heldBack is a goroutine's undecided events.
type heldBack struct {
	events []Event
	notes  []trace.Note
	passed []bool // for each open call that has passed, whether its entry was shown
}

func (v *sieve) sift(in *Stretch) error {
	v.kept, v.notes = v.kept[:0], v.notes[:0]
	if in.held == nil {
		in.held = new(heldBack)
	}
	held := in.held
	for i := range in.Events {
		s := in.Events[i]
		if v.Only != nil && !v.Only[s.Site] {
			s.Flags &^= Shown
		}
		switch {
		case s.IsEntry():
			held.events = append(held.events, s)
		case s.IsExit():
			v.exit(held, s)
		case s.Flags&Shown != 0:
			if err := v.note(held, s, in.Notes[s.Other]); err != nil {
				return err
			}
		}
	}
	in.Kept, in.KeptNotes = v.kept, v.notes
	return nil
}

func (v *sieve) exit(held *heldBack, s Event) {
	if int(s.Depth) >= len(held.passed) && (s.Total < int64(v.Min) || s.Time < int64(v.From)) {
		for {
			last := held.events[len(held.events)-1]
			held.events = held.events[:len(held.events)-1]
			if last.IsEntry() {
				return
			}
			held.notes = held.notes[:len(held.notes)-1]
		}
	}
	v.release(held)
	if held.passed[s.Depth] {
		v.kept = append(v.kept, s)
	}
	held.passed = held.passed[:s.Depth]
}

func (v *sieve) note(held *heldBack, s Event, note trace.Note) error {
	if s.Kind == trace.Message {
		if keep, err := v.keeps(v.Sites[s.Site], " : "+note.Text); !keep {
			return err
		}
	} else if !v.Traits[s.Site].Shown {
		return nil
	}
	s.Other = int32(len(held.notes))
	held.events, held.notes = append(held.events, s), append(held.notes, note)
	if v.Min == 0 || int(s.Depth) <= len(held.passed) {
		v.release(held)
	} else if len(held.notes)%maxHeld == 0 {
		innermost := len(held.events) - 1
		for !held.events[innermost].IsEntry() {
			innermost--
		}
		if s.Time-held.events[innermost].Time >= int64(v.Min) {
			v.release(held)
		}
	}
	return nil
}

func (v *sieve) release(held *heldBack) {
	for _, s := range held.events {
		if s.IsEntry() {
			held.passed = append(held.passed, s.Flags&Shown != 0)
		} else {
			v.notes = append(v.notes, held.notes[s.Other])
			s.Other = int32(len(v.notes) - 1)
		}
		if s.Flags&Shown != 0 {
			v.kept = append(v.kept, s)
		}
	}
	held.events, held.notes = held.events[:0], held.notes[:0]
}
