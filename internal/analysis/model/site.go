package model

import (
	"cmp"
	"strings"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
)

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
