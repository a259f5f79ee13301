// Package births says what a goroutine runs and whose code asked for it. The go
// statement says neither when it is in a helper, such as WaitGroup.Go, that starts
// whatever it is given.
package births

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// A Namer decides from all that a log says of births, so that no time window changes a name.
type Namer struct {
	yours map[string]bool                    // the packages that have selected functions
	runs  map[trace.Location]map[string]bool // what each go statement has started
}

// NewNamer takes the sites of a log.
func NewNamer(sites []trace.Site) *Namer {
	n := &Namer{yours: map[string]bool{"main": true}, runs: map[trace.Location]map[string]bool{}}
	for _, site := range sites {
		if site.Class == trace.Function {
			n.yours[site.Package] = true
		}
		if site.Package == "main" { // the runtime names a plugin's by its import path
			n.yours[path.Dir(site.File)] = true
		}
	}
	return n
}

// Note must be told of every birth before Name is asked about any.
func (n *Namer) Note(statement trace.Location, birth *trace.Birth) {
	if n.runs[statement] == nil {
		n.runs[statement] = map[string]bool{}
	}
	n.runs[statement][birth.Runs] = true
}

// Name fills in an origin's Runs, Wrapper and AskedBy. If no place in the
// user's code is known to have asked for the goroutine, that is the go statement.
func (n *Namer) Name(origin *trace.Origin, birth *trace.Birth) {
	statement := origin.Location
	runs, isHelper := birth.Runs, len(n.runs[statement]) > 1
	switch {
	case runs == "runtime.corostart":
		runs = "iter.Pull"
	case birth.Given != "" && strings.Contains(runs, ".gowrap") && isInside(birth.Given, statement.Function):
		runs = birth.Given // "go f(x)", where f is a variable that holds a literal
	case n.runsWhatItWasGiven(statement, birth):
		if runs, isHelper = birth.Given, true; isLiteral(birth.Runs) && n.isYours(statement.Function) {
			origin.Wrapper = names.Clean(birth.Runs)
		}
	case isLiteral(runs) && !isInside(runs, statement.Function):
		isHelper = true
	}
	origin.Runs = names.Clean(strings.TrimSuffix(runs, "-fm")) // that ending marks a method value
	if origin.AskedBy = statement; !isHelper && n.isYours(statement.Function) {
		return
	}
	if i := slices.IndexFunc(birth.Callers, func(caller trace.Location) bool { return n.isYours(caller.Function) }); i >= 0 {
		origin.AskedBy = birth.Callers[i]
	}
}

// runsWhatItWasGiven tells a helper's literal, which only calls the work, from
// work that holds a callback. Work that has a name of its own keeps it.
func (n *Namer) runsWhatItWasGiven(statement trace.Location, birth *trace.Birth) bool {
	switch {
	case birth.Given == "":
		return false
	case birth.Runs == "testing.tRunner":
		return true
	case !isLiteral(birth.Runs) || !isInside(birth.Runs, statement.Function) || isInside(birth.Given, statement.Function):
		return false
	}
	// A library's function that the user's literal holds is a callback, such as a context's cancel.
	return n.isYours(birth.Given) || !n.isYours(statement.Function) && names.Package(birth.Given) != "context"
}

func (n *Namer) isYours(function string) bool {
	pkg := names.Package(function)
	return n.yours[pkg] || n.yours[strings.TrimSuffix(pkg, "_test")]
}

var literalEnding = regexp.MustCompile(`\.(func|gowrap)?\d+(\.\d+)*$`)

func isLiteral(function string) bool { return literalEnding.MatchString(function) }

// isInside reports whether a literal is written in a function. Where that function was
// inlined, the literal's name starts with the caller's, and lacks the function's package.
func isInside(literal, function string) bool {
	literal, function = names.Clean(literal), names.Clean(function)
	own := strings.TrimPrefix(function, names.Package(function))
	return strings.HasPrefix(literal, function+".") || isLiteral(literal) && strings.HasSuffix(literalEnding.ReplaceAllString(literal, ""), own)
}
