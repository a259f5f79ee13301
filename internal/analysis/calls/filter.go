package calls

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/logs"
)

// A Filter says what to leave out. The zero Filter keeps everything.
//
// No filter changes the duration or self time of a call.
type Filter struct {
	// These choose processes, as if only their logs had been opened.
	Hosts []string // with or without their domain; * is a wildcard
	PIDs  []int

	// These choose the part of the run that totals add up.
	Goroutines []uint64
	Roots      []string      // only these functions' calls, and what runs inside them; spelled as in a selector
	From, To   time.Duration // only calls that overlap this time; a To of 0 is the end
	// These take the place of From and To. The options of an analysis have those instead.
	FromMoment, ToMoment logs.Moment

	// These only hide rows. A function keeps its row, and all its figures, if any
	// of its calls is shown; a package or an owner, if any of its functions is.
	Include, Exclude  []Pattern
	Projects, Authors []string
	Depth             int           // only so many levels, counted from the root if there is one; 0 means all
	Min               time.Duration // only calls at least this long, and their messages
}

// ChoiceOf returns the part of a filter that chooses logs and times.
func ChoiceOf(f *Filter) logs.Choice {
	return logs.Choice{Hosts: f.Hosts, PIDs: f.PIDs, From: f.From, To: f.To, FromMoment: f.FromMoment, ToMoment: f.ToMoment}
}

// Chooses reports whether the filter on goroutines keeps one.
func (f *Filter) Chooses(goroutine uint64) bool {
	return len(f.Goroutines) == 0 || slices.Contains(f.Goroutines, goroutine)
}

// Keeps reports whether the filters on names and owners keep a site's calls.
// It fails if a pattern takes too long.
func (f *Filter) Keeps(site *model.Site) (bool, error) { return f.keeps(site, "") }

// keeps takes what follows the site in the subject of patterns, which is empty for a call.
func (f *Filter) keeps(site *model.Site, message string) (bool, error) {
	if len(f.Projects) > 0 && !slices.Contains(f.Projects, site.Project) || len(f.Authors) > 0 && !f.keepsAuthor(site.Author) {
		return false, nil
	}
	if len(f.Include) > 0 {
		if included, err := matchSite(f.Include, site, message); !included {
			return false, err
		}
	}
	excluded, err := matchSite(f.Exclude, site, message)
	return !excluded && err == nil, err
}

// matchSite tries both names of a site, so that a filter for one program holds beside others too.
func matchSite(patterns []Pattern, site *model.Site, message string) (bool, error) {
	if len(patterns) == 0 {
		return false, nil
	}
	matched, err := matchAny(patterns, site.Subject()+message)
	if matched || err != nil || site.Program == "" {
		return matched, err
	}
	return matchAny(patterns, model.Unqualified(site).Subject()+message)
}

func (f *Filter) keepsAuthor(author string) bool {
	return slices.ContainsFunc(authorsOf(author), func(one string) bool { return slices.Contains(f.Authors, one) })
}

// authorsOf allows for CODEOWNERS, which may give a file several authors.
func authorsOf(author string) []string {
	return append(strings.FieldsFunc(author, func(r rune) bool { return r == ' ' || r == ',' }), author)
}

// Flags spells the filters in use as the command's flags, quoted for a shell.
func (f *Filter) Flags() []string { return f.flags(func(path string) string { return path }) }

// StableFlags is Flags without the folders of files, which differ between checkouts.
func (q *Query) StableFlags() []string { return q.flags(filepath.Base) }

func (f *Filter) flags(spellPath func(string) string) []string {
	var flags []string
	add := func(name string, used bool, value any) {
		if used {
			flags = append(flags, name+" "+names.ShellWord(fmt.Sprint(value)))
		}
	}
	addPatterns := func(fileFlag, inlineFlag string, patterns []Pattern) {
		for _, p := range patterns {
			add(fileFlag, p.file != "", spellPath(p.file))
			add(inlineFlag, p.file == "", p.text)
		}
	}
	addPatterns("-i", "-match", f.Include)
	addPatterns("-e", "-hide", f.Exclude)
	add("-project", len(f.Projects) > 0, strings.Join(f.Projects, ","))
	add("-author", len(f.Authors) > 0, strings.Join(f.Authors, ","))
	add("-host", len(f.Hosts) > 0, strings.Join(f.Hosts, ","))
	add("-pid", len(f.PIDs) > 0, withCommas(f.PIDs))
	add("-goroutine", len(f.Goroutines) > 0, withCommas(f.Goroutines))
	for _, root := range f.Roots {
		add("-root", true, root)
	}
	add("-depth", f.Depth != 0, f.Depth)
	add("-min", f.Min != 0, f.Min)
	add("-from", f.From != 0, f.From)
	add("-to", f.To != 0, f.To)
	add("-from", !f.FromMoment.IsZero(), f.FromMoment)
	add("-to", !f.ToMoment.IsZero(), f.ToMoment)
	return slices.Compact(flags)
}

func withCommas[T int | uint64](numbers []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}
