package analyze

import (
	"cmp"

	"github.com/instrument/instrument/analyze/internal/names"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// A catalog numbers the sites of all logs, and holds what the filter makes of each.
type catalog struct {
	sites  []*Site
	traits []traits // parallel to sites
	index  map[siteKey]int32
	short  map[string]string // by name
	groups int               // packages and owners, which share one numbering
}

type siteKey struct{ name, project, author string }

// traits are what the inner loops need to know about a site.
type traits struct {
	pkg, owner int32
	shown      bool
	root       bool
	system     bool
}

// nobody is the site of a message outside all calls that has no owner.
const nobody = 0

func newCatalog() *catalog {
	c := &catalog{index: map[siteKey]int32{}, short: map[string]string{}}
	c.add(trace.Site{})
	return c
}

func (c *catalog) add(d trace.Site) int32 {
	if d.Class == trace.Owner {
		d.Name = ""
	}
	key := siteKey{d.Name, d.Project, d.Author}
	if i, ok := c.index[key]; ok {
		return i
	}
	i := int32(len(c.sites))
	c.index[key] = i
	c.sites = append(c.sites, &Site{
		Index: int(i), Name: d.Name, Project: d.Project, Author: d.Author,
		System: d.Class == trace.System, Scope: d.Class == trace.Scope, Variable: d.Class == trace.Variable,
		Package: d.Package, File: d.File, Line: d.Line, Color: d.Color, Labels: d.Labels,
	})
	return i
}

// finish is called once all sites have been added.
func (c *catalog) finish(filter *Filter) error {
	shorten(c.sites)
	groups := map[siteKey]int32{}
	group := func(key siteKey) int32 {
		if _, ok := groups[key]; !ok {
			groups[key] = int32(len(groups))
		}
		return groups[key]
	}
	for _, site := range c.sites {
		c.short[site.Name] = site.Short
		shown, err := filter.Keeps(site)
		if err != nil {
			return err
		}
		c.traits = append(c.traits, traits{
			pkg: group(siteKey{name: site.packageName()}), owner: group(siteKey{"", site.Project, site.Author}),
			shown: shown, system: site.System,
		})
	}
	c.groups = len(groups)
	for _, root := range filter.Roots {
		matches := names.Matcher(root)
		for i, site := range c.sites {
			c.traits[i].root = c.traits[i].root || site.Name != "" && matches(site.Name)
		}
	}
	return nil
}

func (s *Site) packageName() string { return cmp.Or(s.Package, "(scopes)") }

// shorten sets Short. A scope's name is free text, in which a slash is no path.
func shorten(sites []*Site) {
	var packages []string
	for _, site := range sites {
		packages = append(packages, site.Package)
	}
	short := names.NewShortener(packages)
	for _, site := range sites {
		site.Short = short.Name(site.Package, site.Name)
	}
}
