package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/pkg/browser"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/cmd/instrument/internal/server"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/html"
	"github.com/instrument/instrument/internal/sourcesums"
)

func viewVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "view",
		Args:    "[LOG or DIR]...",
		Summary: "Explore logs of any size in a browser",
		Details: `
It serves the page of "instrument report -o run.html" on 127.0.0.1 until it is interrupted, and
reads the logs as you zoom. The page can follow a live process, and shows the source of functions
after "instrument run" or "instrument test", or if the command is started in their module.

With no argument, it reads the last "instrument run" or "instrument test".
The address that it prints holds a token, without which nothing is served.`,
		Examples: []string{
			"instrument view",
			"instrument view logs/ -root ServeHTTP -slowest 3",
			"instrument view -open=false -http :8080 run_4711.log",
		},
		Define: func(flags *flag.FlagSet) cli.Job { return defineViewFlags(flags).run },
	}
}

type viewFlags struct {
	rules   ruleFlags
	options views.Options
	filters *filterFlags
	address string
	open    bool
}

func defineViewFlags(flags *flag.FlagSet) *viewFlags {
	f := &viewFlags{filters: defineFilterFlags(flags), address: ":0"}
	flags.Func("http", "listen at this `address` on loopback, such as :8080 (default a free port)", func(given string) (err error) {
		f.address, err = server.Address(given)
		return err
	})
	flags.BoolVar(&f.open, "open", true, "open the page in a browser")
	flags.BoolVar(&f.options.Raw, "raw", false, "leave the probes' cost in durations")
	flags.IntVar(&f.options.Slowest, "slowest", 0, "list the `n` slowest calls of -root")
	defineBandFlag(flags, &f.options.Band)
	f.rules.define(flags)
	defineCommandLineFlag(flags, &f.options.CommandLine)
	return f
}

func (f *viewFlags) run(ctx context.Context, call *cli.Call) (err error) {
	if f.options.Filter, err = f.filters.load(); err != nil {
		return err
	}
	if f.options.Band != 0 {
		f.options.Views = []string{"path"} // which answers for that band, and so opens first
	}
	if err := f.rules.load(call); err != nil {
		return err
	}
	listener, err := server.Listen(f.address)
	if err != nil {
		return err
	}
	defer listener.Close()
	debug.SetGCPercent(25) // most of the heap is the survey, which stays, and is quick to mark
	viewer, err := html.NewViewer(html.ViewerOptions{
		Open:   func(quickly bool) (*engine.Analysis, error) { return f.analyze(call, quickly) },
		Page:   f.rules.pageOptions,
		Source: findSource,
	})
	if err != nil {
		return err
	}
	defer viewer.Close()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Fprintln(call.Stdout, listener.URL())
	call.Warnf("serving until it is interrupted (Ctrl-C)")
	if f.open {
		page, err := listener.ForwardingPage()
		go func() {
			browser.Stdout, browser.Stderr = io.Discard, io.Discard
			if err != nil || browser.OpenFile(page) != nil {
				call.Warnf("found no browser to open; go to the address above")
			}
		}()
	}
	return listener.Serve(ctx, viewer)
}

// findSource looks from where a log's program was built, if that is known, and else from the working directory.
func findSource(ctx context.Context, log, file string) (sourcesums.File, error) {
	if recipe, ok := session.RecipeOf(log); ok {
		return server.Source(ctx, recipe.Dir, file)
	}
	return server.Source(ctx, "", file)
}

func (f *viewFlags) analyze(call *cli.Call, quickly bool) (*engine.Analysis, error) {
	// Logs that are opened for a window have only that window's events checked.
	var window calls.Filter
	if quickly {
		window.From, window.To = 1, 1
	}
	logs, err := openLogs(call, window)
	if err != nil {
		return nil, err
	}
	analysis, err := engine.New(logs.Set, f.options)
	if err != nil {
		logs.Close()
	}
	return analysis, reading.Explain(err)
}
