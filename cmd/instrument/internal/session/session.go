// Package session runs a program or tests that were built with probes, says what
// they recorded, and remembers the logs as the project's last run.
package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/instrument/instrument/cmd/instrument/internal/child"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite"
)

// Flags are those of run and test.
type Flags struct {
	log, mode, limit, keep, slow, sample string
	runs                                 int
	report, quiet                        bool

	Rules cli.List // files, whose advice takes part in the findings
}

// DefineFlags declares the flags.
func DefineFlags(flags *flag.FlagSet) *Flags {
	f := &Flags{}
	flags.StringVar(&f.log, "log", "", "write logs to `prefix`_<pid>.log")
	flags.StringVar(&f.mode, "mode", "", "the `mode`: trace (the default), time, count or baseline")
	flags.StringVar(&f.limit, "limit", "", "the most that a log may take, a `size` such as 256MB (default 2GB)")
	flags.StringVar(&f.keep, "keep", "", "`which` events to keep at the limit: first (the default), last, or slow for the last and those of slow calls")
	flags.StringVar(&f.slow, "slow", "", "with -keep slow, the `time` from which a request is slow (default 10ms)")
	cli.Suggest(flags, "mode", modes()...)
	cli.Suggest(flags, "keep", keeps()...)
	flags.StringVar(&f.sample, "sample", "", fmt.Sprintf("take CPU samples `hz` times a second, or none for 0 (default %d in trace and time mode with hooks, else 0)", logformat.DefaultSampleRate))
	flags.Func("runs", "repeat `n` times, as runs that diff can compare", func(value string) (err error) {
		if f.runs, err = strconv.Atoi(value); err != nil || f.runs < 1 {
			return errors.New("want a whole number, 1 or more")
		}
		return nil
	})
	flags.BoolVar(&f.report, "report", false, "then print the default report on standard output")
	flags.Var(&f.Rules, "rules", "also run the rules in this `file`, for the findings")
	flags.BoolVar(&f.quiet, "quiet", false, "print no summary")
	return f
}

// CheckOverhead refuses the flags that make no sense beside -overhead.
func (f *Flags) CheckOverhead() error {
	if f.mode != "" || f.log != "" || f.report {
		return cli.Usagef("-overhead runs every mode and keeps no log, so it cannot be used with -mode, -log or -report")
	}
	return nil
}

// NeedTrace sets trace mode, which the named flag needs, whatever the environment says.
func (f *Flags) NeedTrace(flagName string) error {
	if mode, _ := logformat.ParseMode(f.mode); f.mode != "" && mode != logformat.Trace {
		return cli.Usagef("%s needs time stamps, so it cannot be used with -mode %s", flagName, f.mode)
	}
	f.mode = "trace"
	return nil
}

// OnlyCounts reports whether the run will be in count mode.
func (f *Flags) OnlyCounts() bool {
	mode, _ := logformat.ParseMode(cmp.Or(f.mode, strings.ToLower(strings.TrimSpace(os.Getenv("INSTRUMENT_MODE")))))
	return mode == logformat.Count
}

// Check refuses values that the recorder would not take.
func (f *Flags) Check() error {
	if _, ok := logformat.ParseMode(f.mode); !ok && f.mode != "" {
		return cli.Unknown("mode", f.mode, modes())
	}
	if f.keep != "" && !slices.Contains(keeps(), f.keep) {
		return cli.Unknown("-keep value", f.keep, keeps())
	}
	if size, ok := logformat.ParseLimit(f.limit); f.limit != "" && (!ok || size < logformat.MinLimit) {
		return cli.Usagef("-limit %q: want a size such as 256MB, and at least %dKB", f.limit, int(logformat.MinLimit/1000))
	}
	if _, ok := logformat.ParseSlow(f.slow); f.slow != "" && !ok {
		return cli.Usagef("-slow %q: want a time above zero with its unit, such as 50ms", f.slow)
	}
	if hz, err := strconv.Atoi(f.sample); f.sample != "" && (err != nil || hz < 0 || hz > logformat.MaxSampleRate) {
		return cli.Usagef("-sample %q: want samples a second, from 0 to %d", f.sample, logformat.MaxSampleRate)
	}
	return nil
}

// A Session is the repetitions of one run or test.
type Session struct {
	*Flags
	Call     *cli.Call
	Recipe   Recipe
	Command  func() *exec.Cmd // makes the command of one run
	Tests    bool             // its processes are tests, one after another, and not a program with its children
	Builder  *rewrite.Builder
	Adviser  engine.Adviser
	Projects []string // the folders in which this becomes the last run
	Budget   string   // as -budget gave it, which outranks the environment
	// Judge, if set, is given the logs once every run has succeeded, and decides the status.
	Judge func(ctx context.Context, logs []string) error

	interrupted bool
}

// Record runs the command until it has run often enough or fails, and returns its status.
func (s *Session) Record(ctx context.Context) error {
	prefix := cmp.Or(s.log, os.Getenv("INSTRUMENT_LOG"), os.Getenv("RTL_LOGFILE"))
	if prefix == "" {
		dir, release, err := s.Builder.Scratch("logs")
		if err != nil {
			return err
		}
		defer release()
		prefix = dir + "/"
	}
	logs, err := preparePlace(prefix)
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
		took, failure = s.once(s.Connect(s.Command()), logs.Prefix, s.mode)
		elapsed = append(elapsed, took)
	}
	if _, exited := errors.AsType[*exec.ExitError](failure); failure != nil && !exited {
		return failure
	}
	if signal := child.Signal(failure); signal != "" {
		s.Call.Warnf("the program was ended by a signal: %s", signal)
	}
	if len(elapsed) < s.runs {
		s.Call.Warnf("stopped at run %d of %d, which failed or was interrupted", len(elapsed), s.runs)
	}
	paths := logs.written()
	s.remember(lastRecord{Logs: paths})
	if err := s.summarize(ctx, paths, elapsed); err != nil {
		s.Call.Warnf("%v", err) // the status is the program's
	}
	if s.Judge != nil && failure == nil && !s.interrupted {
		return s.Judge(ctx, paths)
	} else if s.Judge != nil {
		s.Call.Warnf("the goldens were left alone, since the tests did not pass")
	}
	return child.PassOn(failure)
}

// Connect gives cmd the standard streams.
func (s *Session) Connect(cmd *exec.Cmd) *exec.Cmd {
	if cmd.Stdin, cmd.Stdout = s.Call.Stdin, s.Call.Stdout; cmd.Stderr == nil {
		cmd.Stderr = s.Call.Stderr
	}
	return cmd
}

// once is one run. Every process in it inherits the run's id.
func (s *Session) once(cmd *exec.Cmd, prefix, mode string) (time.Duration, error) {
	cmd.Env = cmd.Environ()
	for _, setting := range [][2]string{
		{"LOG", prefix}, {"RUN", rand.Text()[:16]}, {"MODE", mode}, {"LIMIT", s.limit}, {"KEEP", s.keep}, {"SAMPLE", s.sample},
		{"BUDGET", s.Budget}, {"SLOW", s.slow},
	} {
		if setting[1] != "" {
			cmd.Env = append(cmd.Env, "INSTRUMENT_"+setting[0]+"="+setting[1])
		}
	}
	outcome, err := child.Watch(cmd)
	s.interrupted = outcome.Interrupted
	return outcome.Elapsed, err
}

// markInput returns a function that gives each run the same standard input, if that is a file.
func (s *Session) markInput() (rewind func()) {
	if file, ok := s.Call.Stdin.(io.Seeker); ok {
		if offset, err := file.Seek(0, io.SeekCurrent); err == nil {
			return func() { _, _ = file.Seek(offset, io.SeekStart) }
		}
	}
	return func() {}
}

func modes() []string { return []string{"trace", "time", "count", "baseline"} }
func keeps() []string { return []string{"first", "last", "slow"} }
