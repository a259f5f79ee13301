// Package rtl writes OpenOffice's RTL_LOGFILE text, which [logs.Open] also reads.
//
// Its time stamps are whole milliseconds, as measured.
package rtl

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/rtllog"
	"github.com/instrument/instrument/internal/render/internal/require"
	"github.com/instrument/instrument/internal/spill/spool"
)

// Write writes one log for each process, one after another, each in time order.
func Write(ctx context.Context, out io.Writer, a *engine.Analysis) error {
	if err := require.Stamps(a, "rtl"); err != nil {
		return err
	}
	w := &writer{out: bufio.NewWriterSize(out, 1<<16), processes: a.Processes()}
	defer w.lines.Close()
	for _, site := range a.Sites() {
		w.subjects = append(w.subjects, rtllog.Subject(site.Project, site.Author, site.Name))
	}
	err := a.Walk(ctx, func(s *model.Stamp) error {
		if err := w.writeBefore(ctx, s.Process.Index); err != nil {
			return err
		}
		return w.add(s)
	})
	if err == nil {
		err = w.writeBefore(ctx, len(w.processes))
	}
	if err != nil {
		return err
	}
	return w.out.Flush()
}

type writer struct {
	out       *bufio.Writer // Flush reports its errors
	processes []model.Process
	subjects  []string // by site
	written   int      // processes

	// Of the next process.
	lines      spool.Spool
	unfinished bool
	line       []byte
}

func (w *writer) add(s *model.Stamp) error {
	var mark byte
	switch {
	case s.Kind == model.Enter:
		mark = rtllog.Entry
	case s.Kind == model.Exit && s.Outcome == model.Unfinished:
		w.unfinished = true
		return nil
	case s.Kind == model.Exit:
		mark = rtllog.Exit
	case s.Kind == model.Message:
		mark = rtllog.Message
	default:
		return nil
	}
	at, subject := s.Time-s.Process.Offset, w.subjects[s.Site.Index]
	line := strconv.AppendUint(append(appendTime(w.line[:0], at), ' '), s.Goroutine.ID, 10)
	line = append(append(line, ' ', mark, ' '), subject...)
	if mark == rtllog.Message {
		if subject != "" {
			line = append(line, ' ')
		}
		line = append(append(line, ": "...), rtllog.Text(s.Text)...)
	}
	w.line = append(line, '\n')
	return w.lines.Add(at, w.line)
}

func appendTime(line []byte, nanos int64) []byte {
	millis := nanos / int64(time.Millisecond)
	for limit := int64(100000); limit > max(millis, 1); limit /= 10 {
		line = append(line, '0')
	}
	return strconv.AppendInt(line, millis, 10)
}

// writeBefore writes the logs of the processes before the one with this index.
func (w *writer) writeBefore(ctx context.Context, index int) error {
	for ; w.written < index; w.written++ {
		p := &w.processes[w.written]
		if w.written > 0 && w.processes[w.written-1].Ended {
			fmt.Fprintln(w.out)
		}
		w.header(p)
		err := w.lines.Drain(ctx, func(_ int64, line []byte) error {
			_, err := w.out.Write(line)
			return err
		})
		if err != nil {
			return err
		}
		if p.Ended {
			fmt.Fprintf(w.out, "%s%s", rtllog.Closing, appendTime(nil, p.Elapsed))
		} else if w.unfinished {
			// Nothing else says until when the unfinished calls last.
			w.remark(p.Elapsed, rtllog.Remark+"the log ends here, and was not closed")
		}
		w.unfinished = false
	}
	return nil
}

func (w *writer) header(p *model.Process) {
	if !p.Start.IsZero() {
		fmt.Fprintf(w.out, "%s%d.%06d seconds past January 1st 1970\n", rtllog.Opening, p.Start.Unix(), p.Start.Nanosecond()/1000)
		fmt.Fprintf(w.out, "%s0 ms after timer start\n", rtllog.Corresponding)
	}
	fmt.Fprintf(w.out, "%s%d\n", rtllog.ProcessID, p.PID)
	if p.Truncated || p.Damaged || p.LostCalls > 0 {
		w.remark(0, rtllog.Loss+"This was exported from a log that had lost events, so calls are missing or cut short.")
	}
}

func (w *writer) remark(at int64, text string) {
	fmt.Fprintf(w.out, "%s 0 %c : %s\n", appendTime(nil, at), rtllog.Message, text)
}
