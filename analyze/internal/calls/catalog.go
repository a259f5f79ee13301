package calls

import (
	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// A catalog numbers the sites of all logs.
type catalog struct {
	sites []*model.Site
	index map[catalogKey]int32
}

// A catalogKey has a position only for an owner of messages, which has no name to tell its places apart.
type catalogKey struct {
	model.SiteKey
	file string
	line int
}

// nobody is the site of a message outside all calls that has no owner.
const nobody = 0

func newCatalog() *catalog {
	c := &catalog{index: map[catalogKey]int32{}}
	c.add(trace.Site{})
	return c
}

func (c *catalog) add(d trace.Site) int32 {
	var key catalogKey
	if d.Class == trace.Owner {
		d.Name, key.file, key.line = "", d.File, d.Line
	}
	key.SiteKey = model.SiteKey{Name: d.Name, Project: d.Project, Author: d.Author}
	if i, ok := c.index[key]; ok {
		return i
	}
	i := int32(len(c.sites))
	c.index[key] = i
	c.sites = append(c.sites, &model.Site{
		Index: int(i), Name: d.Name, Project: d.Project, Author: d.Author,
		System: d.Class == trace.System, Scope: d.Class == trace.Scope, Variable: d.Class == trace.Variable,
		Package: d.Package, File: d.File, Line: d.Line, Color: d.Color, Labels: d.Labels,
	})
	return i
}
