package html

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

// processSection says what ran, and where. It is all that a baseline log has to show.
func processSection(a *engine.Analysis) table.Section {
	runs := &table.Table{Title: "processes", Columns: []table.Column{
		{Name: "pid", Kind: table.ID}, {Name: "command", Kind: table.Name}, {Name: "mode"},
		{Name: "elapsed", Kind: table.Duration}, {Name: "user CPU", Kind: table.Duration}, {Name: "system CPU", Kind: table.Duration},
		{Name: "calls", Kind: table.Count}, {Name: "ended"},
	}}
	logs := &table.Table{Title: "recordings", Columns: []table.Column{
		{Name: "pid", Kind: table.ID}, {Name: "log", Kind: table.Name}, {Name: "bytes", Kind: table.Count},
		{Name: "started"}, {Name: "machine"}, {Name: "selectors"},
	}}
	known := func(n int64) table.Cell { return table.Cell{Int: n, Valid: n != 0} }
	for _, p := range a.Processes() {
		command, ended, started := "", "no", ""
		if len(p.Args) > 0 {
			command = strings.TrimSpace(program(p) + " " + shellquote.Join(p.Args[1:]...))
		}
		if p.Ended {
			ended = "yes"
		}
		if !p.Start.IsZero() {
			started = p.Start.UTC().Format(time.DateTime + " UTC")
		}
		machine := strings.Fields(p.Host + " " + p.Platform + " " + p.GoVersion)
		if p.Procs > 0 {
			machine = append(machine, fmt.Sprint("GOMAXPROCS=", p.Procs))
		}
		runs.Add(known(int64(p.PID)), table.String(command), table.String(p.Mode),
			table.Int(p.Elapsed), known(p.UserTime), known(p.SystemTime), known(p.Calls), table.String(ended))
		logs.Add(known(int64(p.PID)), table.Cell{Text: p.Log, Short: filepath.Base(p.Log), Valid: p.Log != ""}, known(p.LogSize),
			table.String(started), table.String(strings.Join(machine, ", ")), table.String(strings.Join(p.Selectors, ", ")))
	}
	return table.Section{Name: "processes", Tables: []*table.Table{runs, logs}}
}

func program(p model.Process) string {
	if len(p.Args) == 0 {
		return ""
	}
	return filepath.Base(p.Args[0])
}

// arguments spells, for a shell, what gives this report again over another range of time.
func arguments(a *engine.Analysis) string {
	options := a.Options()
	options.From, options.To = 0, 0
	words := options.Flags()
	if options.Raw {
		words = append(words, "-raw")
	}
	if options.Top > 0 {
		words = append(words, fmt.Sprintf("-top %d -sort %s", options.Top, options.Sort))
	}
	for _, p := range a.Processes() {
		words = append(words, shellquote.Join(p.Log))
	}
	return strings.Join(words, " ")
}
