package gotool

import (
	"slices"
	"strconv"
	"strings"
)

type flagKind uint8

const (
	valued    flagKind = 1 << iota // the next word is its value
	loading                        // changes which files make up the build, so go list needs it too
	compiling                      // changes how the standard library is compiled
	testOnly                       // only go test has it
)

// kindOf knows the flags of go build, run and test. A flag from a later release
// still works, if its value is joined to it with "=".
func kindOf(name string) (kind flagKind, known bool) {
	for _, group := range flagGroups {
		if slices.Contains(strings.Fields(group.names), strings.TrimPrefix(name, "test.")) {
			return group.kind, true
		}
	}
	return 0, false
}

var flagGroups = []struct {
	kind  flagKind
	names string
}{
	{0, "a cover json linkshared modcacherw n v work x buildvcs"},
	{loading | compiling, "asan msan race trimpath"},
	{valued | loading, "compiler mod modfile overlay"},
	{valued | loading | compiling, "tags"},
	{valued | compiling, "asmflags gcflags toolexec"},
	{valued, "buildmode covermode coverpkg debug-actiongraph debug-runtime-trace debug-trace " +
		"exec gccgoflags installsuffix ldflags o p pgo pkgdir"},
	{testOnly, "args artifacts benchmem c failfast fullpath short"},
	{testOnly | valued, "bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz " +
		"fuzzminimizetime fuzztime list memprofile memprofilerate mutexprofile mutexprofilefraction " +
		"outputdir parallel run shuffle skip timeout trace vet"},
}

// TakesValue reports whether the go command's flag of this name is followed by a value.
func TakesValue(name string) bool {
	kind, _ := kindOf(name)
	return kind&valued != 0
}

// FlagNames returns the flags of a go verb, each with its dash.
func FlagNames(verb string) []string {
	var names []string
	for _, group := range flagGroups {
		if verb == "test" || group.kind&testOnly == 0 {
			for name := range strings.FieldsSeq(group.names) {
				names = append(names, "-"+name)
			}
		}
	}
	return names
}

// A Flag is one flag of the go command.
type Flag struct {
	Name, Value string
	HasValue    bool
}

func (f Flag) String() string {
	if f.HasValue {
		return "-" + f.Name + "=" + f.Value
	}
	return "-" + f.Name
}

// Flags is a command line's flags, in order.
type Flags []Flag

// Lookup returns the value of the last flag of this name.
func (fs Flags) Lookup(name string) (value string, ok bool) {
	for _, f := range slices.Backward(fs) {
		if f.Name == name || f.Name == "test."+name {
			return f.Value, true
		}
	}
	return "", false
}

// On reports whether the switch of this name is on.
func (fs Flags) On(name string) bool {
	value, ok := fs.Lookup(name)
	on, _ := strconv.ParseBool(value)
	return ok && (value == "" || on)
}

// Without returns the flags that have none of these names.
func (fs Flags) Without(names ...string) Flags {
	return slices.DeleteFunc(slices.Clone(fs), func(f Flag) bool { return slices.Contains(names, f.Name) })
}

// Words returns the flags as arguments.
func (fs Flags) Words() []string {
	words := make([]string, len(fs))
	for i, f := range fs {
		words[i] = f.String()
	}
	return words
}

// ForCompiling returns the flags that change how the standard library is compiled.
func (fs Flags) ForCompiling() Flags { return fs.ofKind(compiling) }

func (fs Flags) ofKind(wanted flagKind) Flags {
	return slices.DeleteFunc(slices.Clone(fs), func(f Flag) bool {
		kind, _ := kindOf(f.Name)
		return kind&wanted == 0
	})
}

// Args is the arguments of a go verb, sorted out.
type Args struct {
	Flags    Flags
	Patterns []string // packages, or Go files
	Program  []string // for the program; or a test's own flags, with their values
	Literal  []string // for the test binary, whatever they look like
	Further  []Word   // the patterns that could be arguments of a test instead
	Unknown  []string // flags that the verb is not known to have, each with its dash
}

// A Word is one of the arguments.
type Word struct {
	Index     int
	AfterFlag bool // a flag has ended the list of packages, as go test sees it
}

// ParseArgs sorts out the arguments of go build, run or test. Unlike the go
// command it takes flags after the packages too.
func ParseArgs(verb string, words []string) Args {
	var args Args
	custom := false    // as in go test, words after a flag of the test's own are the test's
	listEnded := false // go test would take no more packages
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag, isFlag := parseFlag(word)
		kind, known := kindOf(flag.Name)
		if isFlag && (!known || verb != "test" && kind&testOnly != 0) {
			args.Unknown = append(args.Unknown, "-"+flag.Name)
		}
		listEnded = listEnded || isFlag && (len(args.Patterns) > 0 || !known)
		switch {
		case !isFlag && custom && !mayTakeValue(words[i-1]):
			args.Literal = words[i:]
			return args
		case !isFlag && (custom || verb == "run" && !continuesProgram(args, word)):
			args.Program = append(args.Program, word)
		case !isFlag:
			if verb == "test" && (listEnded || len(args.Patterns) > 0) {
				args.Further = append(args.Further, Word{i, listEnded})
			}
			args.Patterns = append(args.Patterns, word)
		case verb == "test" && flag.Name == "args":
			args.Literal = words[i+1:]
			return args
		case verb == "test" && !known:
			args.Program = append(args.Program, word)
			custom = custom || !flag.HasValue && (len(args.Patterns) > 0 || !patternFollows(words[i+1:]))
		default:
			if kind&valued != 0 && !flag.HasValue && i+1 < len(words) {
				i++
				flag.Value, flag.HasValue = words[i], true
			}
			args.Flags = append(args.Flags, flag)
		}
	}
	return args
}

// mayTakeValue reports whether word is a flag of a test's own, with no value yet.
func mayTakeValue(word string) bool {
	flag, isFlag := parseFlag(word)
	_, known := kindOf(flag.Name)
	return isFlag && !known && !flag.HasValue
}

// continuesProgram reports whether word is part of what go run builds: one package, or some files.
func continuesProgram(args Args, word string) bool {
	return len(args.Patterns) == 0 || len(args.Program) == 0 && args.Files() && strings.HasSuffix(word, ".go")
}

func patternFollows(words []string) bool {
	return len(words) > 0 && (words[0] == "." || strings.HasSuffix(words[0], "/..."))
}

// Files reports whether the patterns are Go files.
func (a Args) Files() bool { return len(a.Patterns) > 0 && strings.HasSuffix(a.Patterns[0], ".go") }

func parseFlag(word string) (flag Flag, ok bool) {
	rest, ok := strings.CutPrefix(word, "-")
	if !ok || rest == "" {
		return Flag{}, false
	}
	flag.Name, flag.Value, flag.HasValue = strings.Cut(strings.TrimPrefix(rest, "-"), "=")
	return flag, true
}

// Fields splits text as the go command splits GOFLAGS and -exec: at spaces,
// but for a field that starts with a quote.
func Fields(text string) []string {
	var fields []string
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		ends := " \t\r\n"
		if text[0] == '"' || text[0] == '\'' {
			ends, text = text[:1], text[1:]
		}
		end := strings.IndexAny(text, ends)
		if end < 0 {
			return append(fields, text)
		}
		fields, text = append(fields, text[:end]), text[end+1:]
	}
	return fields
}
