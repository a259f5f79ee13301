package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/live"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/rewrite/shadow"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/table"
)

var ctlCommands = []string{"status", "pause", "resume", "select", "snapshot"}

func ctlVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "ctl",
		Args:    "LOG|DIR... COMMAND",
		Summary: "Control a live process through its log, or all those in a folder",
		Details: `
  status            say what it is recording
  pause, resume     stop and start recording; INSTRUMENT_START=paused starts a process so
  select FILE...    record only the functions with probes that these selectors take
  select -all       record all functions with probes again
  snapshot -o FILE  copy the log as of this moment; FILE may be a folder, and for several processes is one

A command is in force when it returns, and prints the status that results.`,
		Examples: []string{
			"instrument ctl server_4711.log pause",
			"instrument ctl /var/log/probes select store.sel",
			"instrument ctl server_4711.log snapshot -o incident.log",
		},
		Words: ctlCommands, FileFirst: true,
		Define: func(flags *flag.FlagSet) cli.Job {
			output := flags.String("o", "", "write the snapshot to this `file`")
			all := flags.Bool("all", false, "select every function that has probes")
			return func(_ context.Context, call *cli.Call) error { return control(call, *output, *all) }
		},
	}
}

func control(call *cli.Call, output string, all bool) error {
	// A shell's wildcard may give several logs.
	at := 1
	for at < len(call.Args)-1 && !slices.Contains(ctlCommands, call.Args[at]) && exists(call.Args[at]) {
		at++
	}
	if err := checkControl(call.Args[at-1:], output, all); err != nil {
		return err
	}
	command := call.Args[at]
	sources, err := readSelectors(call.Args[at+1:])
	if err != nil {
		return err
	}
	selector, err := selectors.Parse(sources...)
	if err != nil {
		return positioned(err)
	}
	if command != "status" && command != "snapshot" {
		defer takeTurn()()
	}
	processes, err := openLive(call, call.Args[:at])
	if err != nil {
		return err
	}
	var failures []error
	for _, process := range processes {
		if doubt := process.Doubt(); doubt != "" {
			call.Warnf("warning: %s", text.Escape(process.Path()+": "+doubt))
		}
		var err error
		switch {
		case command == "pause":
			err = process.Pause()
		case command == "resume":
			err = process.Resume()
		case command == "select" && all:
			err = process.SelectAll()
		case command == "select":
			var warnings selectors.Diagnostics
			warnings, err = process.Select(selector)
			warnOfRules(call, warnings)
		case command == "snapshot":
			err = saveSnapshot(call, process, output, len(processes) > 1)
		}
		if err == nil && command != "snapshot" {
			err = writeLines(call.Stdout, process.Status())
		}
		failures = append(failures, err, process.Close())
	}
	return errors.Join(failures...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func checkControl(args []string, output string, all bool) error {
	switch {
	case len(args) > 0 && slices.Contains(ctlCommands, args[0]) && (len(args) == 1 || !slices.Contains(ctlCommands, args[1])):
		return cli.Usagef("the log comes first: instrument ctl LOG %s", args[0])
	case len(args) < 2:
		return cli.Usagef("ctl needs a log or a folder, and then one of %s", strings.Join(ctlCommands, ", "))
	case !slices.Contains(ctlCommands, args[1]):
		return cli.Unknown("ctl command", args[1], ctlCommands)
	case args[1] == "select" && (len(args) > 2) == all:
		return cli.Usagef("select needs either a selector file or -all")
	case args[1] != "select" && all:
		return cli.Usagef("-all goes only with select")
	case args[1] != "select" && len(args) > 2:
		return cli.Usagef("%s takes nothing after it, but got %q", args[1], args[2])
	case args[1] == "snapshot" && (output == "" || output == "-"):
		return cli.Usagef("snapshot needs -o FILE")
	case args[1] != "snapshot" && output != "":
		return cli.Usagef("-o goes only with snapshot")
	}
	return nil
}

// takeTurn keeps one user's commands from undoing each other. Without a cache folder they take that chance.
func takeTurn() (release func()) {
	lock := flock.New(filepath.Join(shadow.UserCache(), "ctl.lock"))
	_ = lock.Lock()
	return func() { _ = lock.Close() }
}

// openLive opens a log; or of several, and of those in folders, the ones whose processes are alive.
func openLive(call *cli.Call, targets []string) (processes []*live.Process, err error) {
	files, err := filesAmong(targets)
	if err != nil {
		return nil, err
	}
	if len(targets) == 1 && slices.Equal(files, targets) {
		process, err := live.Open(files[0])
		return []*live.Process{process}, err
	}
	recordings := 0
	for _, path := range files {
		process, err := live.Open(path)
		switch {
		case err == nil:
			processes = append(processes, process)
		case errors.Is(err, live.ErrNotLive):
			recordings++
		case errors.Is(err, os.ErrPermission) || logs.IsRecording(path):
			recordings++
			call.Warnf("%s", text.Escape(err.Error()))
		}
	}
	switch {
	case len(processes) > 0:
		return processes, nil
	case len(targets) > 1:
		return nil, fmt.Errorf("%w among %s", live.ErrNotLive, table.Plural(recordings, "log"))
	}
	return nil, fmt.Errorf("%s: %w: the folder holds %s", targets[0], live.ErrNotLive, table.Plural(recordings, "log"))
}

// filesAmong returns the targets that are files, and the files in those that are folders, each once.
func filesAmong(targets []string) (files []string, err error) {
	var seen []os.FileInfo
	add := func(path string) {
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			files, seen = append(files, path), append(seen, info)
		}
	}
	for _, target := range targets {
		switch info, err := os.Stat(target); {
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			add(target)
		case !info.IsDir():
			return nil, fmt.Errorf("%s: is neither a log nor a folder", target)
		default:
			entries, err := os.ReadDir(target)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				add(filepath.Join(target, entry.Name()))
			}
		}
	}
	return files, nil
}
