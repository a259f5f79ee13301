package cli

import (
	"flag"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A List is a flag that may repeat.
type List []string

func (l *List) String() string { return strings.Join(*l, ", ") }

// Set adds a value.
func (l *List) Set(value string) error {
	*l = append(*l, value)
	return nil
}

type setting struct{ name, value string }

// parse sets flags from the command line, and from defaults those that it does not name.
func (c *Command) parse(verb *Verb, flags *flag.FlagSet, call *Call, defaults string) error {
	given, err := scan(verb, flags, call)
	if err != nil {
		return err
	}
	preset, err := c.scanDefaults(flags, defaults)
	if err != nil {
		return err
	}
	for _, s := range preset {
		if slices.ContainsFunc(given, func(g setting) bool { return g.name == s.name }) {
			continue
		}
		if err := flags.Set(s.name, s.value); err != nil {
			return Usagef("INSTRUMENT_FLAGS: -%s %q: %v", s.name, s.value, err)
		}
	}
	for _, s := range given {
		if err := flags.Set(s.name, s.value); err != nil {
			return Usagef("-%s %q: %v", s.name, s.value, err)
		}
	}
	return nil
}

// scan takes the verb's flags out of call.Args.
func scan(verb *Verb, flags *flag.FlagSet, call *Call) ([]setting, error) {
	var given []setting
	words := call.Args
	call.Args = nil
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		name, value, hasValue := splitFlag(word)
		known := flags.Lookup(name)
		switch {
		case word == "--" && verb.Foreign != nil:
			call.Rest, words = words, nil
		case word == "--":
			call.Args, words = append(call.Args, words...), nil
		case name == "":
			call.Args = append(call.Args, word)
		case name == verb.LastFlag:
			call.Args, words = append(append(call.Args, word), words...), nil
		case known != nil && hasValue:
			given = append(given, setting{name, value})
		case known != nil && isSwitch(known):
			given = append(given, setting{name, "true"})
		case known != nil && len(words) == 0:
			return nil, Usagef("-%s needs a value", name)
		case known != nil:
			given, words = append(given, setting{name, words[0]}), words[1:]
		case isHelpFlag(word):
			return nil, flag.ErrHelp
		case verb.Foreign != nil:
			call.Args = append(call.Args, word)
			if !hasValue && len(words) > 0 && verb.Foreign(name) {
				call.Args, words = append(call.Args, words[0]), words[1:]
			}
		default:
			return nil, Unknown("flag", "-"+name, FlagNames(flags))
		}
	}
	return given, nil
}

// scanDefaults returns the defaults that apply to flags, skipping those of other verbs.
func (c *Command) scanDefaults(flags *flag.FlagSet, defaults string) ([]setting, error) {
	words, err := shellquote.Split(defaults)
	if err != nil {
		return nil, Usagef("INSTRUMENT_FLAGS: %v", err)
	}
	var preset []setting
	for i := 0; i < len(words); i++ {
		name, value, hasValue := splitFlag(words[i])
		if name == "" {
			return nil, Usagef("INSTRUMENT_FLAGS: %q is not a flag", words[i])
		}
		known := flags.Lookup(name)
		valueFollows := i+1 < len(words) && !strings.HasPrefix(words[i+1], "-")
		switch {
		case hasValue:
		case known == nil && !valueFollows && !c.takesValue(name), known != nil && isSwitch(known):
			value = "true"
		case i+1 == len(words):
			return nil, Usagef("INSTRUMENT_FLAGS: -%s needs a value", name)
		default:
			i++
			value = words[i]
		}
		if known != nil {
			preset = append(preset, setting{name, value})
		}
	}
	return preset, nil
}

// takesValue reports whether any verb has a flag of this name that needs a value.
func (c *Command) takesValue(name string) bool {
	return slices.ContainsFunc(c.Verbs, func(verb *Verb) bool {
		f := verb.flags().Lookup(name)
		return f != nil && !isSwitch(f) || f == nil && verb.Foreign != nil && verb.Foreign(name)
	})
}

func (v *Verb) flags() *flag.FlagSet {
	flags := flag.NewFlagSet(v.Name, flag.ContinueOnError)
	v.Define(flags)
	return flags
}

// FlagNames returns the names in flags, each with its dash.
func FlagNames(flags *flag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(f *flag.Flag) { names = append(names, "-"+f.Name) })
	return names
}

// splitFlag returns an empty name if word is no flag.
func splitFlag(word string) (name, value string, hasValue bool) {
	rest, ok := strings.CutPrefix(word, "-")
	if !ok {
		return "", "", false
	}
	return strings.Cut(strings.TrimPrefix(rest, "-"), "=")
}

func isSwitch(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

func isHelpFlag(word string) bool {
	name, _, _ := splitFlag(word)
	return name == "h" || name == "help"
}
