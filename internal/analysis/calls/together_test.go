package calls

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

type countedLog struct {
	trace.Log
	readings int
}

func (l *countedLog) Events(window trace.Window) (trace.Reader, error) {
	l.readings++
	return l.Log.Events(window)
}

func TestTogether(t *testing.T) {
	made := tracetest.NewLog(7)
	made.Go(1, 0).Call(0, 10, "main.f").Call(20, 30, "main.f")
	made.Go(2, 1).Call(40, 50, "main.g")
	log := &countedLog{Log: made}
	input := NewInput(logs.Join(log), false)
	counting := func(filter Filter, passes int, want int64) Job {
		return func(ctx context.Context) error {
			sel, err := input.Select(Query{Filter: filter})
			for ; passes > 0 && err == nil; passes-- {
				var exits atomic.Int64
				err = sel.Scan(ctx, sel.Walker(func(s *model.Stamp) error {
					if s.Kind == model.Exit {
						exits.Add(1)
					}
					return nil
				}))
				if err == nil && exits.Load() != want {
					t.Errorf("%v keeps %d calls, want %d", filter.Flags(), exits.Load(), want)
				}
			}
			return err
		}
	}
	nested := func(ctx context.Context) error {
		return errors.Join(Together(ctx, counting(Filter{To: 15}, 1, 1), counting(Filter{From: 25}, 2, 2)), counting(Filter{}, 1, 3)(ctx))
	}
	if err := Together(t.Context(), nested, counting(Filter{Goroutines: []uint64{2}}, 2, 1), counting(Filter{}, 0, 0)); err != nil || log.readings != 3 {
		t.Errorf("got %v after %d readings, want 3", err, log.readings)
	}

	broken := errors.New("broken")
	log.readings = 0
	if err := Together(t.Context(), nested, func(context.Context) error { return broken }); !errors.Is(err, broken) || log.readings != 0 {
		t.Errorf("got %v after %d readings, want the job's error and none", err, log.readings)
	}
}

// A stretchSpy notes where the pairer keeps the stretch that it hands out, which tells pairers apart.
type stretchSpy struct{ seen *Stretch }

func (s *stretchSpy) Collect(in *Stretch) error { s.seen = in; return nil }

func TestScansOfOneSelectionShareTheirPairer(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Call(0, 10, "main.f")
	input := NewInput(logs.Join(log), false)
	one, _ := input.Select(Query{})
	other, _ := input.Select(Query{Raw: true})
	var spies [3]stretchSpy
	var jobs []Job
	for i, sel := range []*Selection{one, one, other} {
		jobs = append(jobs, func(ctx context.Context) error {
			return sel.ScanInOrder(ctx, func(*Source) Collector { return Collector{Collect: spies[i].Collect} })
		})
	}
	if err := Together(t.Context(), jobs...); err != nil || spies[0] != spies[1] || spies[0] == spies[2] {
		t.Errorf("got %v, and the stretches %v", err, spies)
	}
}
