package analyze

import "github.com/instrument/instrument/analyze/internal/trace"

// A sieve picks the steps that the filter keeps. Whether -min and -from keep a
// call is known only at its exit, so its entry and notes are held back until
// then, or until a call inside it passes: what is around that one passes too.
type sieve struct {
	filter  *Filter
	catalog *catalog
	top     []bool // if not nil, the sites to keep
	kept    []step
	notes   []trace.Note
}

// maxHeld bounds the notes held for a call that has already run for Filter.Min.
// Past it the call is kept, even if compensation then takes it below Min.
const maxHeld = 4096

// heldBack is a goroutine's undecided steps.
type heldBack struct {
	steps  []step
	notes  []trace.Note
	passed []bool // for each open call that has passed, whether its entry was shown
}

func (v *sieve) sift(in *stretch) error {
	v.kept, v.notes = v.kept[:0], v.notes[:0]
	held := &in.held
	for i := range in.steps {
		s := in.steps[i]
		if v.top != nil && !v.top[s.site] {
			s.flags &^= shown
		}
		switch {
		case s.isEntry():
			held.steps = append(held.steps, s)
		case s.isExit():
			v.exit(held, s)
		case s.flags&shown != 0:
			if err := v.note(held, s, in.notes[s.other]); err != nil {
				return err
			}
		}
	}
	in.kept, in.keptNotes = v.kept, v.notes
	return nil
}

func (v *sieve) exit(held *heldBack, s step) {
	if int(s.depth) >= len(held.passed) && (s.total < int64(v.filter.Min) || s.time < int64(v.filter.From)) {
		for {
			last := held.steps[len(held.steps)-1]
			held.steps = held.steps[:len(held.steps)-1]
			if last.isEntry() {
				return
			}
			held.notes = held.notes[:len(held.notes)-1]
		}
	}
	v.release(held)
	if held.passed[s.depth] {
		v.kept = append(v.kept, s)
	}
	held.passed = held.passed[:s.depth]
}

func (v *sieve) note(held *heldBack, s step, note trace.Note) error {
	if s.kind == trace.Message {
		if keep, err := v.filter.keepsMessage(v.catalog.sites[s.site], note.Text); !keep {
			return err
		}
	} else if !v.catalog.traits[s.site].shown {
		return nil
	}
	s.other = int32(len(held.notes))
	held.steps, held.notes = append(held.steps, s), append(held.notes, note)
	if v.filter.Min == 0 || int(s.depth) <= len(held.passed) {
		v.release(held)
	} else if len(held.notes)%maxHeld == 0 {
		innermost := len(held.steps) - 1
		for !held.steps[innermost].isEntry() {
			innermost--
		}
		if s.time-held.steps[innermost].time >= int64(v.filter.Min) {
			v.release(held)
		}
	}
	return nil
}

func (v *sieve) release(held *heldBack) {
	for _, s := range held.steps {
		if s.isEntry() {
			held.passed = append(held.passed, s.flags&shown != 0)
		} else {
			v.notes = append(v.notes, held.notes[s.other])
			s.other = int32(len(v.notes) - 1)
		}
		if s.flags&shown != 0 {
			v.kept = append(v.kept, s)
		}
	}
	held.steps, held.notes = held.steps[:0], held.notes[:0]
}
