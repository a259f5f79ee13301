// Package stdlib holds what the rewriter knows about particular parts of Go's
// standard library: one table of the functions that can have no probe or need a
// special one, the rules of -system, and the shapes that it expects in their source.
// It also has the patches by which packages report to the recorder, such as of the requests that they serve.
package stdlib

import (
	"path"
	"slices"
	"strings"
)

// A Treatment is what the rewriter does with the functions of a Case.
type Treatment uint8

// The treatments.
const (
	// NoProbe leaves the function alone, for the Case's Reason.
	NoProbe Treatment = iota
	// GiveBody wraps a function that the runtime defines, so that it can have a probe.
	GiveBody
	// TimeParks makes -system time only the statements that Parks finds.
	TimeParks
	// Rename makes -system report the function as the Case's Name, in package As.
	Rename
)

// A Case is one row of the table. Its lists are separated by spaces.
type Case struct {
	Treatment Treatment
	packages  string // import paths; "/..." takes all below
	files     string // a pattern for the file's name; empty for all
	functions string // Name or Type.Name, with the literals inside; empty for all

	Reason   string // "$package" stands for the import path
	Name, As string
}

var table = []Case{
	{
		Treatment: NoProbe, Reason: "the recorder itself runs on package $package",
		packages: `runtime runtime/cgo runtime/race runtime/msan runtime/asan runtime/internal/... internal/runtime/...
			syscall syscall/js sync/atomic unsafe math/bits
			internal/abi internal/asan internal/bytealg internal/byteorder internal/chacha8rand internal/cpu internal/goarch
			internal/godebugs internal/itoa internal/msan internal/race internal/strconv internal/stringslite internal/trace/tracev2`,
	},
	{Treatment: NoProbe, packages: "sync", files: "pool*.go", Reason: "it runs while its goroutine cannot be rescheduled"},
	{
		Treatment: NoProbe, packages: "time", Reason: "timers call it from the scheduler, outside any goroutine",
		functions: "sendTime goFunc Now Time.Add Time.addSec Time.nsec Time.sec Time.stripMono",
	},
	{
		Treatment: NoProbe, packages: "math", Reason: "the compiler replaces its calls with an instruction",
		functions: "Abs Ceil Copysign FMA Floor Round RoundToEven Trunc sqrt",
	},
	{Treatment: GiveBody, packages: "time", functions: "Sleep"},
	{Treatment: TimeParks, packages: "sync"},
	{Treatment: Rename, packages: "sync internal/sync", functions: "Mutex.lockSlow", Name: "sync.(*Mutex).Lock", As: "sync"},
}

// Cases is the rows that concern one package.
type Cases []Case

// For returns the rows for the standard package with this import path.
func For(importPath string) Cases {
	var cases Cases
	for _, c := range table {
		if slices.ContainsFunc(strings.Fields(c.packages), func(pattern string) bool {
			root, isTree := strings.CutSuffix(pattern, "...")
			return pattern == importPath || isTree && strings.HasPrefix(importPath, root)
		}) {
			c.Reason = strings.ReplaceAll(c.Reason, "$package", importPath)
			cases = append(cases, c)
		}
	}
	return cases
}

// Find returns the row that gives a function this treatment, or nil.
// The file is a base name, and the receiver a type's name or empty.
func (cases Cases) Find(treatment Treatment, file, receiver, name string) *Case {
	for i, c := range cases {
		inFile, _ := path.Match(c.files, file)
		if c.Treatment == treatment && (c.files == "" || inFile) &&
			(c.functions == "" || slices.Contains(strings.Fields(c.functions), strings.TrimPrefix(receiver+"."+name, "."))) {
			return &cases[i]
		}
	}
	return nil
}

// With returns the first row that has this treatment, or nil.
func (cases Cases) With(treatment Treatment) *Case {
	if i := slices.IndexFunc(cases, func(c Case) bool { return c.Treatment == treatment }); i >= 0 {
		return &cases[i]
	}
	return nil
}
