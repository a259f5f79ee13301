package session

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/instrument/instrument/cmd/instrument/internal/child"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/cmd/instrument/internal/terminal"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

const overheadRuns = 3

// A modeCost is what the runs in one mode came to.
type modeCost struct {
	mode    string
	elapsed []time.Duration
	// Of the last run.
	calls, bytes int64
	truncated    bool
}

// MeasureOverhead prints what each mode costs. It takes the modes in turn,
// so that a change in the machine's load affects them alike.
func (s *Session) MeasureOverhead() error {
	costs := []*modeCost{{mode: "baseline"}, {mode: "count"}, {mode: "time"}, {mode: "trace"}}
	rewind := s.markInput()
	for range cmp.Or(s.runs, overheadRuns) {
		for _, cost := range costs {
			rewind()
			if err := s.measure(cost); err != nil || s.interrupted {
				s.Call.Warnf("the run in %s mode failed or was interrupted, so there is nothing to compare", cost.mode)
				return child.PassOn(cmp.Or[error](err, &cli.Exit{Status: cli.Failure}))
			}
		}
	}
	result := overheadTable(costs)
	if isPipe(s.Call.Stdin) {
		result.Notes = append(result.Notes, "Standard input is a pipe, which only one run can read. If the program needs it, give it a file.")
	}
	doc := &table.Document{Sections: []table.Section{{Tables: []*table.Table{result}}}}
	return text.Write(s.Call.Stdout, doc, text.Style{Color: terminal.WantsColor(s.Call.Stdout)})
}

func isPipe(input io.Reader) bool {
	file, ok := input.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

func (s *Session) measure(cost *modeCost) error {
	dir, release, err := s.Builder.Scratch("overhead")
	if err != nil {
		return err
	}
	defer release()
	cmd := s.Connect(s.Command())
	cmd.Stdout = nil
	took, err := s.once(cmd, filepath.Join(dir, "run"), cost.mode)
	if err != nil {
		return err
	}
	logs, err := reading.Open(s.Call, dir)
	if err != nil {
		return err
	}
	defer func() {
		logs.Close()
		for _, path := range logs.Paths() {
			os.Remove(path)
		}
	}()
	analysis, err := logs.Analyze(views.Options{})
	if err != nil {
		return err
	}
	*cost = modeCost{mode: cost.mode, elapsed: append(cost.elapsed, took)}
	for _, p := range analysis.Processes() {
		cost.calls, cost.bytes, cost.truncated = cost.calls+p.Calls, cost.bytes+p.LogSize, cost.truncated || p.Truncated
	}
	return nil
}

func overheadTable(costs []*modeCost) *table.Table {
	t := &table.Table{Columns: []table.Column{
		{Name: "mode", Kind: table.Text}, {Name: "elapsed", Kind: table.Duration}, {Name: "spread", Kind: table.Duration},
		{Name: "overhead", Kind: table.Change}, {Name: "calls", Kind: table.Count}, {Name: "per call", Kind: table.Duration},
		{Name: "log bytes", Kind: table.Count},
	}}
	base := median(costs[0].elapsed)
	for _, cost := range costs {
		elapsed := median(cost.elapsed)
		var overhead, calls, perCall table.Cell
		if cost != costs[0] {
			overhead, calls = table.Ratio(int64(elapsed-base), int64(base)), table.Int(cost.calls)
		}
		// Within the noise, or with few calls beside the cost of opening a log, this would mislead.
		if cost.calls >= 10_000 && slices.Min(cost.elapsed) > slices.Max(costs[0].elapsed) {
			perCall = table.Int(int64(elapsed-base) / cost.calls)
		}
		spread := slices.Max(cost.elapsed) - slices.Min(cost.elapsed)
		t.Add(table.String(cost.mode), table.Int(int64(elapsed)), table.Int(int64(spread)), overhead, calls, perCall, table.Int(cost.bytes))
		if cost.truncated {
			t.Notes = append(t.Notes, "The log reached its limit in "+cost.mode+" mode, so a whole one would cost more.")
		}
	}
	t.Notes = append(t.Notes,
		fmt.Sprintf("Elapsed is the median of %s, and spread their range. The program's output was discarded.", table.Plural(len(costs[0].elapsed), "run")),
		"The baseline has its probes off, but still lacks the inlining that they prevent.")
	return t
}
