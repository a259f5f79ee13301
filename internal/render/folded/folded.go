// Package folded writes the folded stacks that flame graph tools read.
package folded

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/internal/stacks"
	"github.com/instrument/instrument/internal/render/text"
)

// Write writes each call path with its self time in nanoseconds or, for the
// samples view, each sampled stack with its samples. For the lines view it is
// each backtrace with the figure that -sort names. The output is sorted.
func Write(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	collect := calls
	if slices.Contains(a.Options().Views, views.Samples) {
		collect = samples
	} else if slices.Contains(a.Options().Views, views.Lines) {
		collect = lines
	}
	values := map[string]int64{}
	if err := collect(ctx, a, values); err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, stack := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(out, "%s %d\n", stack, values[stack])
	}
	return out.Flush()
}

func calls(ctx context.Context, a *engine.Analysis, values map[string]int64) error {
	if !slices.ContainsFunc(a.Processes(), func(p model.Process) bool { return p.Timed() }) {
		p := a.Processes()[0]
		return fmt.Errorf("%s: the folded format needs durations, and this log was recorded in %s mode; record with -mode trace, or use json or bench", p.Log, p.Mode)
	}
	report, err := a.Report(ctx, model.Paths)
	if err != nil {
		return err
	}
	stacks.Each(report.Paths, func(s stacks.Stack) {
		names := make([]string, len(s.Frames))
		for i, site := range s.Frames {
			names[i] = site.Name
		}
		values[join(names)] += s.Self
	})
	return nil
}

func samples(ctx context.Context, a *engine.Analysis, values map[string]int64) error {
	report, err := a.Report(ctx, 0)
	if err != nil {
		return err
	}
	if report.Samples == nil {
		return errors.New("the logs hold no samples; record with -sample 100")
	}
	for _, s := range report.Samples.Stacks {
		values[fold(&s)] += s.Samples
	}
	return nil
}

func lines(ctx context.Context, a *engine.Analysis, values map[string]int64) error {
	report, err := a.Report(ctx, 0)
	if err != nil {
		return err
	}
	if report.Profile == nil {
		return errors.New("the logs hold no lines; record in trace or time mode with hooks, or with -sample 100")
	}
	figure := totals.LineKey(a.Options().Sort)
	for _, s := range report.Profile.Stacks {
		if value := figure(&s.Costs); value > 0 {
			values[fold(&s)] += value
		}
	}
	return nil
}

// fold names a stack's functions, outermost first.
func fold(s *model.Stack) string {
	var names []string
	for _, frame := range slices.Backward(s.Frames) {
		names = append(names, model.PlaceOf(frame, s.Program).Function)
	}
	return join(names)
}

// join changes the semicolons in names, which the format cannot escape.
func join(names []string) string {
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, ";", ",")
	}
	return text.Escape(strings.Join(names, ";"))
}
