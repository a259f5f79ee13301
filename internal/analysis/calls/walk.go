package calls

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// Walker makes collectors that pass each kept event to visit, as a stamp that is
// then reused. Unless the pass is in order, visit is called from several goroutines at once.
func (sel *Selection) Walker(visit func(*model.Stamp) error) NewCollector {
	return func(s *Source) Collector {
		w := &walker{Selection: sel, source: s, visit: visit, begun: IDSet{}}
		return Collector{Collect: w.collect}
	}
}

type walker struct {
	*Selection
	source *Source
	visit  func(*model.Stamp) error
	begun  IDSet
	levels PerStack[int]
	stamp  model.Stamp
}

func (w *walker) collect(in *Stretch) error {
	if len(in.Kept) == 0 {
		return nil
	}
	out, level := &w.stamp, w.levels.Of(in.Stack)
	*out = model.Stamp{Process: &w.Processes[w.source.Index], Goroutine: w.source.Describe(in.Goroutine), Time: in.Kept[0].Time}
	if w.begun.Add(in.ID) {
		if err := w.visit(out); err != nil {
			return err
		}
	}
	for i := range in.Kept {
		s := &in.Kept[i]
		out.Time, out.Depth, out.Level = s.Time, int(s.Depth), *level
		out.Site, out.Text, out.Resumed = w.Sites[s.Site], "", s.Flags&Resumed != 0
		out.Start, out.Duration, out.Self, out.Outcome, out.Outermost = 0, 0, 0, model.Returned, false
		if out.States.Measured {
			out.Usage, out.LongestWait = model.Usage{}, model.Wait{}
		}
		switch {
		case s.IsEntry():
			out.Kind = model.Enter
			*level++
		case s.IsExit():
			*level--
			out.Kind, out.Level = model.Exit, *level
			out.Start, out.Duration, out.Self = s.Start, s.Total, s.Self
			out.Outcome, out.Outermost = s.Outcome(), s.Flags&Outermost != 0
			if w.source.Hooked {
				out.Usage = in.Usage(s).Figures(s.Self)
			}
			if u := in.Usage(s); u != nil {
				out.LongestWait = model.Wait{Length: u.Longest.Length, At: w.source.PlaceName(u.Longest.At), WokenAt: w.source.PlaceName(u.Longest.Waker)}
			}
		default:
			out.Kind, out.Text = s.NoteKind(), in.KeptNotes[s.Other].Text
		}
		if err := w.visit(out); err != nil {
			return err
		}
	}
	return nil
}

// NoteKind says which kind of note the event is.
func (s *Event) NoteKind() model.StampKind {
	switch s.Kind {
	case trace.Send:
		return model.Send
	case trace.Receive:
		return model.Receive
	default:
		return model.Message
	}
}
