package model

import (
	"cmp"
	"path"
	"strings"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
)

// A Site is a function, or a hand-written scope. Name, Project and Author
// together tell it from the others.
type Site struct {
	Index    int    `json:"-"` // in Analysis.Sites; -1 for a function that was only sampled
	Name     string `json:"name"`
	Short    string `json:"-"` // Name with as little of its path as keeps it unambiguous
	Project  string `json:"project"`
	Author   string `json:"author"`
	System   bool   `json:"system"`
	Scope    bool   `json:"scope,omitempty"`
	Variable bool   `json:"variable,omitempty"` // the initialiser of a package variable
	Request  bool   `json:"request,omitempty"`  // it is the requests of one name, which are calls only under a root that names them
	Package  string `json:"package,omitempty"`
	// Program is set on a function of package main if the logs are of several
	// programs that have names in common. It is the package's import path, which
	// then takes the place of "main" in Name and Package.
	Program string   `json:"program,omitempty"`
	File    string   `json:"file,omitempty"`
	Line    int      `json:"line,omitempty"`
	Literal string   `json:"literal,omitempty"` // a function literal's fingerprint, by which diff knows it under another number
	Color   string   `json:"color,omitempty"`
	Labels  []string `json:"labels,omitempty"`
	// Inlinable says that the compiler inlines the function if it has no probe.
	Inlinable bool `json:"inlinable,omitempty"`
	// AllocsAtMost says that the function's own allocations are an upper bound. It is Inlinable, or hands
	// memory to one that is, so values may escape to the heap that would not in the plain program.
	AllocsAtMost bool `json:"allocs_at_most,omitempty"`
	// Small says that the function looks Inlinable. Only logs of format 2 have this guess, which errs towards yes.
	Small bool `json:"-"`
	// Throttled is "counted" or ThrottledOff if that holds in any of the logs.
	Throttled string `json:"throttled,omitempty"`
}

// ThrottledOff is the Site.Throttled of a function of which some calls were not even counted. The other
// value, "counted", says that the count is exact, but some calls have no time or events. The graver is the greater.
const ThrottledOff = "off"

// Owner returns "project (author)".
func (s *Site) Owner() string { return s.Project + " (" + s.Author + ")" }

// Subject returns "project (author) name", which is what patterns are matched against.
func (s *Site) Subject() string {
	if s.Name == "" {
		return s.Owner()
	}
	return s.Owner() + " " + s.Name
}

// A SiteKey tells a site from the others. Without a Name it stands for an owner.
type SiteKey struct{ Name, Project, Author string }

// KeyOf returns the key of a site.
func KeyOf(s *Site) SiteKey { return SiteKey{s.Name, s.Project, s.Author} }

// PackageOf names the package whose totals count a site.
func PackageOf(s *Site) string { return cmp.Or(s.Package, "(scopes)") }

// Shorten sets Short. A scope's name is free text, in which a slash is no path.
func Shorten(sites []*Site) {
	short := names.NewShortener(lists.Map(sites, func(s *Site) string { return s.Package }))
	for _, site := range sites {
		site.Short = short.Name(site.Package, site.Name)
	}
}

// CompareSites orders sites by name, then by owner.
func CompareSites(a, b *Site) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Project, b.Project), strings.Compare(a.Author, b.Author))
}

// ProgramOf returns the import path of the main package that a site is in, or "" if it is in none.
func ProgramOf(s *Site) string {
	if s.Program != "" || s.Package != "main" || s.File == "" || !strings.HasPrefix(s.Name, "main.") {
		return s.Program
	}
	return path.Dir(s.File)
}

// InProgram spells a name of package main with the import path of its program.
// It returns any other name as it is, and so it does if program is "".
func InProgram(program, name string) string {
	if rest, ok := strings.CutPrefix(name, "main."); ok && program != "" {
		return program + "." + rest
	}
	return name
}

// Qualified returns the site as it is named beside other programs. It takes the result of ProgramOf.
func Qualified(s *Site, program string) *Site {
	if program == "" || s.Program != "" {
		return s
	}
	qualified := *s
	qualified.Name, qualified.Package, qualified.Program = InProgram(program, s.Name), program, program
	qualified.Short = InProgram(path.Base(program), s.Name)
	return &qualified
}

// Unqualified returns the site as it is named in a report of its program alone.
func Unqualified(s *Site) *Site {
	if s.Program == "" {
		return s
	}
	plain := *s
	plain.Name, plain.Package, plain.Program = "main"+strings.TrimPrefix(s.Name, s.Program), "main", ""
	plain.Short = plain.Name
	return &plain
}

// Matches reports whether a test of names passes either name of a site.
func Matches(s *Site, matches func(name string) bool) bool {
	return s.Name != "" && (matches(s.Name) || s.Program != "" && matches(Unqualified(s).Name))
}
