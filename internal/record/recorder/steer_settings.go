package recorder

import (
	"os"
	"runtime"

	"github.com/instrument/instrument/internal/logformat"
)

// A config is the settings in force.
type config struct {
	prefix   string
	run      string
	mode     logformat.Mode
	limit    int64
	keepLast bool
	keepSlow bool  // with keepLast
	slow     int64 // how long a request must last to be slow, or 0 if that is not given
	logs     int   // how many of this prefix may stay, or 0 for all

	sampleHz    int // of the sampler that has a goroutine, once the hooks have taken what they can
	sampleGiven bool

	budget      int64 // of logformat.WholeBudget, or 0 for none
	budgetGiven bool  // so the build's does not apply
	startPaused bool
}

// A setting is one NAME=value, from any source.
type setting struct {
	name, value string
	place       string // starts a complaint about it
	fault       string // what is wrong with its spelling
}

func isOurs(name string) bool {
	_, ours := cutPrefix(lower(name), "instrument_")
	return ours || lower(name) == "rtl_logfile"
}

// gatherSettings returns the sources of settings, strongest first.
func gatherSettings() [][]setting {
	var given, inherited, stored []setting
	for _, argument := range programArguments() {
		if s, ok := parseArgument(argument); ok {
			given = append(given, s)
		}
	}
	for _, variable := range runtimeEnvironment() {
		// The command has variables of its own, so only exact names count here.
		name, value, _ := cut(variable, "=")
		if runtime.GOOS == "windows" { // where the names of variables ignore case
			name = inSettingCase(name)
		}
		if isSetting(name) && value != "" {
			inherited = append(inherited, setting{name: name, value: value})
		}
	}
	if executable, err := os.Executable(); err == nil {
		bare, _ := cutSuffix(executable, ".exe")
		for _, path := range [...]string{executable + ".ini", bare + ".ini", bare + "rc"} {
			if data, ok := readFile(path); ok {
				stored = parseINI(path, data)
			}
			if len(stored) > 0 {
				break
			}
		}
	}
	return [][]setting{given, inherited, stored}
}

func programArguments() []string {
	if os.Args != nil {
		return os.Args
	}
	return runtimeArguments()
}

// parseArgument takes only the recorder's own names: the program may use -env: too.
func parseArgument(argument string) (setting, bool) {
	rest, ok := cutPrefix(argument, "-env:")
	name, value, found := cut(rest, "=")
	return setting{name: name, value: value, place: "-env:"}, ok && found && isOurs(name)
}

// hideArguments removes the recorder's settings from os.Args.
func hideArguments() {
	for i := len(os.Args) - 1; i > 0; i-- {
		if _, ours := parseArgument(os.Args[i]); ours {
			os.Args = append(os.Args[:i:i], os.Args[i+1:]...)
		}
	}
}

var settingNames = [...]string{
	"INSTRUMENT_LOG", "RTL_LOGFILE", "INSTRUMENT_MODE", "INSTRUMENT_LIMIT", "INSTRUMENT_LOGS",
	"INSTRUMENT_KEEP", "INSTRUMENT_SLOW", "INSTRUMENT_SAMPLE", "INSTRUMENT_RUN",
	"INSTRUMENT_BUDGET", "INSTRUMENT_START",
}

func isSetting(name string) bool {
	for _, known := range settingNames {
		if name == known {
			return true
		}
	}
	return false
}

// inSettingCase returns the setting's name that differs from name in case alone, or else name.
func inSettingCase(name string) string {
	for _, known := range settingNames {
		if lower(known) == lower(name) {
			return known
		}
	}
	return name
}

// resolve applies the sources, and returns one line for each mistake in them.
// Bad values go unmentioned when nothing is to be recorded.
func resolve(sources [][]setting) (c config, complaints []string) {
	c.limit = logformat.DefaultLimit
	for _, source := range sources {
		for _, s := range source {
			if fault := s.misspelling(); fault != "" {
				complaints = append(complaints, s.place+s.name+" "+fault+"; it is ignored")
			}
		}
	}
	if c.prefix = lookUp(sources, "INSTRUMENT_LOG", "RTL_LOGFILE").value; c.prefix == "" {
		return c, complaints
	}
	for _, name := range settingNames {
		if s := lookUp(sources, name); s.value != "" {
			if fault := c.set(name, s.value); fault != "" {
				complaints = append(complaints, s.place+name+"=\""+s.value+"\" "+fault)
			}
		}
	}
	return c, complaints
}

func (s setting) misspelling() string {
	if s.fault != "" || isSetting(s.name) {
		return s.fault
	}
	if known := inSettingCase(s.name); known != s.name {
		return "has the wrong letter case: write " + known
	}
	return "is not one of INSTRUMENT_LOG, _LOGS, _MODE, _LIMIT, _KEEP, _SLOW, _SAMPLE, _BUDGET and _START"
}

// lookUp searches each source for all the names. Within one, the last mention wins.
func lookUp(sources [][]setting, names ...string) setting {
	for _, source := range sources {
		for _, name := range names {
			for i := len(source) - 1; i >= 0; i-- {
				if source[i].name == name && source[i].fault == "" {
					return source[i]
				}
			}
		}
	}
	return setting{}
}

// set returns what is wrong with the value, and what is done instead.
func (c *config) set(name, value string) (fault string) {
	word := lower(trim(value))
	var ok bool
	switch name {
	case "INSTRUMENT_RUN":
		c.run = value
	case "INSTRUMENT_MODE":
		if c.mode, ok = logformat.ParseMode(word); !ok {
			return "is not trace, time, count or baseline; using trace"
		}
	case "INSTRUMENT_KEEP":
		c.keepSlow = word == "slow"
		if c.keepLast = word == "last" || c.keepSlow; !c.keepLast && word != "first" {
			return "is not first, last or slow; using first"
		}
	case "INSTRUMENT_SLOW":
		if c.slow, ok = logformat.ParseSlow(word); !ok {
			c.slow = 0
			return "is not a time such as 50ms; it is ignored"
		}
	case "INSTRUMENT_LOGS":
		count, rest := logformat.LeadingNumber(word)
		if count == 0 || rest != "" {
			return "is not a number of logs, 1 or more; deleting none"
		}
		c.logs = int(min(count, 1<<30))
	case "INSTRUMENT_LIMIT":
		if c.limit, ok = logformat.ParseLimit(word); !ok {
			c.limit = logformat.DefaultLimit
			return "is not a size such as 256MB; using 2GB"
		}
		if c.limit < logformat.MinLimit {
			c.prefix = ""
			return "is under the least that a log needs, 64KB; not recording"
		}
	case "INSTRUMENT_BUDGET":
		if c.budget, c.budgetGiven = logformat.ParseBudget(word); !c.budgetGiven {
			return "is not a share such as 10%, or off; it is ignored"
		}
	case "INSTRUMENT_START":
		if c.startPaused = word == "paused"; !c.startPaused && word != "recording" {
			return "is not paused or recording; recording"
		}
	case "INSTRUMENT_SAMPLE":
		c.sampleGiven = true
		hz, unit := logformat.LeadingNumber(word)
		if unit == word || unit != "" && trim(unit) != "hz" || hz > logformat.MaxSampleRate {
			return "is not a rate from 0 to " + decimal(logformat.MaxSampleRate) + " Hz; not sampling"
		}
		c.sampleHz = int(hz)
	}
	return ""
}
