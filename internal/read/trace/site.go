package trace

// A Site is what calls are calls of: a function, a scope or an initialiser.
type Site struct {
	Name    string // as runtime.FuncForPC spells it, less type parameters and escapes
	Package string // the import path, or "main"; empty for a scope
	Project string
	Author  string
	File    string // module or import path, then the file's name: never absolute
	Line    int
	Class   Class
	Literal string   // a function literal's fingerprint; empty in format 1
	Color   string   // "#rrggbb", or empty
	Labels  []string // of a category's arguments

	Inlinable    bool // the compiler has said that it inlines it, if it has no probe
	AllocsAtMost bool // probes may have raised its own allocations
	Small        bool // format 2 only: it looks Inlinable, and the compiler was not asked
	Throttled    Throttle
}

// Class says what a site stands for.
type Class string

// The classes of site.
const (
	Function Class = "function"
	System   Class = "system" // a function that counts as system code
	Variable Class = "var"    // the initialiser of a package variable
	Scope    Class = "scope"  // a hand-written scope or category
	Owner    Class = "owner"  // only the owner of messages outside any scope
	// LoopBody is the bodies of a function's range-over-func loops. The rest of
	// the site is that function's. It has entries and exits, but no Totals.
	LoopBody Class = "loop"
	// Request is the requests of one name. It has no Totals, and has entries and
	// exits only with Window.Requests. One without a name has none at all.
	Request Class = "request"
)

// A Build says how the program was instrumented.
type Build struct {
	Selectors []string // the selector files, as the user named them
	Selected  int      // functions with probes
	System    bool     // some of them are system code

	// Functions that wildcards passed over.
	Generated, Tests, Closures, Inlined int

	// Sources holds the hashes of its source files, from format 3; see package sourcesums.
	Sources string
	// NoHooks is why the Go runtime has no hooks, in words that follow "because"; empty in format 1.
	NoHooks string
}
