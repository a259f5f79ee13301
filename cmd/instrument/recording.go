package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/instrument/instrument/cmd/instrument/internal/child"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/logdir"
	"github.com/instrument/instrument/rewrite"
	"github.com/instrument/instrument/runtime/logformat"
)

// recordingFlags are those of run and test.
type recordingFlags struct {
	log, mode, limit, keep, sample string
	runs                           int
	report, quiet                  bool
}

func defineRecordingFlags(flags *flag.FlagSet) *recordingFlags {
	f := &recordingFlags{}
	flags.StringVar(&f.log, "log", "", "write logs to `prefix`_<pid>.log")
	flags.StringVar(&f.mode, "mode", "", "the `mode`: trace (the default), time, count or baseline")
	flags.StringVar(&f.limit, "limit", "", "the most that a log may take, a `size` such as 256MB (default 2GB)")
	flags.StringVar(&f.keep, "keep", "", "`which` events to keep at the limit: first (the default) or last")
	flags.StringVar(&f.sample, "sample", "", "also sample application code, `hz` times a second")
	flags.Func("runs", "repeat `n` times, as runs that diff can compare", func(value string) (err error) {
		if f.runs, err = strconv.Atoi(value); err != nil || f.runs < 1 {
			return errors.New("want a whole number, 1 or more")
		}
		return nil
	})
	flags.BoolVar(&f.report, "report", false, "then print the default report on standard output")
	flags.BoolVar(&f.quiet, "quiet", false, "print no summary")
	return f
}

func (f *recordingFlags) check() error {
	if _, ok := logformat.ParseMode(f.mode); !ok && f.mode != "" {
		return cli.Unknown("mode", f.mode, []string{"trace", "time", "count", "baseline"})
	}
	if f.keep != "" && f.keep != "first" && f.keep != "last" {
		return cli.Unknown("-keep value", f.keep, []string{"first", "last"})
	}
	if size, ok := logformat.ParseLimit(f.limit); f.limit != "" && (!ok || size < logformat.MinLimit) {
		return cli.Usagef("-limit %q: want a size such as 256MB, and at least %dKB", f.limit, int(logformat.MinLimit/1000))
	}
	if hz, err := strconv.Atoi(f.sample); f.sample != "" && (err != nil || hz < 0 || hz > logformat.MaxSampleRate) {
		return cli.Usagef("-sample %q: want samples a second, from 0 to %d", f.sample, logformat.MaxSampleRate)
	}
	return nil
}

// A session is the repetitions of one run or test.
type session struct {
	*recordingFlags
	call     *cli.Call
	command  func() *exec.Cmd
	tests    bool // its processes are tests, one after another, and not a program with its children
	builder  *rewrite.Builder
	projects []string // the folders in which this becomes the last run

	interrupted bool
}

// newSession builds for verb. The caller sets the command, and closes the builder.
func newSession(ctx context.Context, call *cli.Call, verb rewrite.Verb, building *buildFlags, recording *recordingFlags) (*session, error) {
	if err := recording.check(); err != nil {
		return nil, err
	}
	typedIn := projectFolder()
	program, builder, err := building.open(ctx, call, verb)
	if err != nil {
		return nil, err
	}
	projects := slices.Compact([]string{typedIn, projectFolder(), program.Root()})
	return &session{recordingFlags: recording, call: call, tests: verb == rewrite.Test, builder: builder, projects: projects}, nil
}

// record runs the command until it has run often enough or fails, and returns its status.
func (s *session) record(ctx context.Context) error {
	prefix := cmp.Or(s.log, os.Getenv("INSTRUMENT_LOG"), os.Getenv("RTL_LOGFILE"))
	if prefix == "" {
		dir, release, err := s.builder.Scratch("logs")
		if err != nil {
			return err
		}
		defer release()
		prefix = dir + "/"
	}
	logs, err := logdir.Prepare(prefix)
	if err != nil {
		return err
	}
	s.remember(lastRecord{Pending: logs})
	rewind := s.markInput()
	var elapsed []time.Duration
	var failure error
	for len(elapsed) < max(1, s.runs) && failure == nil && !s.interrupted {
		rewind()
		var took time.Duration
		took, failure = s.once(s.connect(s.command()), logs.Prefix, s.mode)
		elapsed = append(elapsed, took)
	}
	if _, exited := errors.AsType[*exec.ExitError](failure); failure != nil && !exited {
		return failure
	}
	if signal := child.Signal(failure); signal != "" {
		s.call.Warnf("the program was ended by a signal: %s", signal)
	}
	if len(elapsed) < s.runs {
		s.call.Warnf("stopped at run %d of %d, which failed or was interrupted", len(elapsed), s.runs)
	}
	paths := logs.Written()
	s.remember(lastRecord{Logs: paths})
	if err := s.summarize(ctx, paths, elapsed); err != nil {
		s.call.Warnf("%v", err) // the status is the program's
	}
	return positioned(failure)
}

func (s *session) connect(cmd *exec.Cmd) *exec.Cmd {
	if cmd.Stdin, cmd.Stdout = s.call.Stdin, s.call.Stdout; cmd.Stderr == nil {
		cmd.Stderr = s.call.Stderr
	}
	return cmd
}

// once is one run. Every process in it inherits the run's id.
func (s *session) once(cmd *exec.Cmd, prefix, mode string) (time.Duration, error) {
	cmd.Env = cmd.Environ()
	for _, setting := range [][2]string{
		{"LOG", prefix}, {"RUN", rand.Text()[:16]}, {"MODE", mode}, {"LIMIT", s.limit}, {"KEEP", s.keep}, {"SAMPLE", s.sample},
	} {
		if setting[1] != "" {
			cmd.Env = append(cmd.Env, "INSTRUMENT_"+setting[0]+"="+setting[1])
		}
	}
	start := time.Now()
	var err error
	s.interrupted, err = child.Watch(cmd)
	return time.Since(start), err
}

// markInput returns a function that gives each run the same standard input, if that is a file.
func (s *session) markInput() (rewind func()) {
	if file, ok := s.call.Stdin.(io.Seeker); ok {
		if offset, err := file.Seek(0, io.SeekCurrent); err == nil {
			return func() { _, _ = file.Seek(offset, io.SeekStart) }
		}
	}
	return func() {}
}
