// Package cli is the command line's grammar: verbs, flags before or after
// arguments, help, suggestions and exit status. It knows no verb's job.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
)

// The exit statuses besides 0.
const (
	Failure  = 1
	BadUsage = 2
	Finding  = 3 // a stale tree, a golden that differs, a regression
)

// A Verb is one job of the command.
type Verb struct {
	Name     string
	Args     string // the synopsis after the name
	Summary  string // one line, for the list of verbs
	Details  string // paragraphs, for the verb's own help
	Examples []string
	Words    []string // the arguments that a shell offers, besides files
	// FileFirst says that the first argument is none of Words.
	FileFirst bool
	// Define declares the flags and returns the job, which runs once they are parsed.
	Define func(*flag.FlagSet) Job
	// Foreign, if set, leaves flags that are not the verb's in Call.Args, in
	// their order. It reports whether the flag of this name takes a value.
	Foreign func(name string) (takesValue bool)
	// LastFlag names a foreign flag that takes all the words after it.
	LastFlag string
}

// A Job does a verb's work.
type Job func(context.Context, *Call) error

// A Call is one use of a verb.
type Call struct {
	Args           []string
	Rest           []string // what follows "--", for a verb with Foreign flags
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Warnf prints one line on standard error.
func (c *Call) Warnf(format string, args ...any) {
	fmt.Fprintf(c.Stderr, "instrument: "+format+"\n", args...)
}

// An Exit ends the command with a status. Its Err, if any, is printed as it is,
// so that "file:line:col:" stays at the start of the line.
type Exit struct {
	Status int
	Err    error
}

func (e *Exit) Error() string {
	if e.Err == nil {
		return fmt.Sprint("exit status ", e.Status)
	}
	return e.Err.Error()
}

func (e *Exit) Unwrap() error { return e.Err }

// Usagef returns an error that ends the command with status BadUsage.
func Usagef(format string, args ...any) error {
	return &Exit{BadUsage, fmt.Errorf("instrument: "+format, args...)}
}

// A Command is a set of verbs. The first one runs when none is named.
type Command struct {
	About string
	Verbs []*Verb
	// IsArgument tells an argument of the first verb from a mistyped verb.
	IsArgument func(word string) bool
}

// Run carries out call.Args, with defaults as in INSTRUMENT_FLAGS, and returns the exit status.
func (c *Command) Run(ctx context.Context, call *Call, defaults string) int {
	err := c.dispatch(ctx, call, defaults)
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*Exit](err); ok {
		if exit.Err != nil {
			fmt.Fprintln(call.Stderr, exit.Err)
		}
		return exit.Status
	}
	call.Warnf("%v", err)
	return Failure
}

func (c *Command) dispatch(ctx context.Context, call *Call, defaults string) error {
	if len(call.Args) == 0 {
		c.overview(call.Stderr)
		return &Exit{Status: BadUsage}
	}
	if first := call.Args[0]; first == "help" || isHelpFlag(first) {
		return c.help(call.Stdout, call.Args[1:])
	}
	verb, err := c.takeVerb(call)
	if err != nil {
		return err
	}
	flags := flag.NewFlagSet(verb.Name, flag.ContinueOnError)
	job := verb.Define(flags)
	if err := c.parse(verb, flags, call, defaults); errors.Is(err, flag.ErrHelp) {
		verb.help(call.Stdout)
		return nil
	} else if err != nil {
		return err
	}
	return job(ctx, call)
}

// takeVerb removes the verb's name from call.Args, where flags may precede it.
func (c *Command) takeVerb(call *Call) (*Verb, error) {
	for i := 0; i < len(call.Args) && call.Args[i] != "--"; i++ {
		word := call.Args[i]
		if name, _, hasValue := splitFlag(word); name != "" {
			if !hasValue && c.takesValue(name) {
				i++
			}
			continue
		}
		if verb := c.find(word); verb != nil {
			call.Args = slices.Delete(slices.Clone(call.Args), i, i+1)
			return verb, nil
		}
		if !c.IsArgument(word) {
			return nil, c.unknownVerb(word)
		}
		break
	}
	return c.Verbs[0], nil
}

func (c *Command) find(name string) *Verb {
	if i := slices.IndexFunc(c.Verbs, func(v *Verb) bool { return v.Name == name }); i >= 0 {
		return c.Verbs[i]
	}
	return nil
}

func (c *Command) unknownVerb(word string) error {
	names := []string{"help"}
	for _, verb := range c.Verbs {
		names = append(names, verb.Name)
	}
	return Unknown("verb", word, names)
}
