package calls

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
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
	c.add(trace.Site{}, "")
	return c
}

// add names the site after its program, if one is given.
func (c *catalog) add(d trace.Site, program string) int32 {
	var key catalogKey
	if d.Class == trace.Owner {
		d.Name, key.file, key.line = "", d.File, d.Line
	}
	site := model.Qualified(&model.Site{
		Index: len(c.sites), Name: d.Name, Project: d.Project, Author: d.Author,
		System: d.Class == trace.System, Scope: d.Class == trace.Scope, Variable: d.Class == trace.Variable, Request: d.Class == trace.Request,
		Package: d.Package, File: d.File, Line: d.Line, Literal: d.Literal, Color: d.Color, Labels: d.Labels,
		Inlinable: d.Inlinable, AllocsAtMost: d.AllocsAtMost, Small: d.Small, Throttled: d.Throttled.String(),
	}, program)
	key.SiteKey = model.KeyOf(site)
	if i, ok := c.index[key]; ok {
		c.sites[i].Throttled = max(c.sites[i].Throttled, site.Throttled)
		c.sites[i].AllocsAtMost = c.sites[i].AllocsAtMost || site.AllocsAtMost
		return i
	}
	c.index[key], c.sites = int32(site.Index), append(c.sites, site)
	return int32(site.Index)
}
