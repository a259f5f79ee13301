package rtllog

import (
	"cmp"
	"regexp"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// sites numbers the names in a log. Only the survey changes it.
type sites struct {
	list      []trace.Site
	totals    []trace.Totals
	bySubject map[string]uint32
	byName    map[siteKey]uint32
}

type siteKey struct{ project, author, name string }

var goName = regexp.MustCompile(`^[\pL\pN_~./-]+\.(\(\*[\pL\pN_]+\)\.)?[\pL\pN_.-]+$`)

func newSites() *sites {
	return &sites{
		list: make([]trace.Site, 1), totals: make([]trace.Totals, 1),
		bySubject: map[string]uint32{}, byName: map[siteKey]uint32{},
	}
}

// site returns the site that a line's subject names.
func (p *parser) site(subject []byte) uint32 {
	id, known := p.sites.bySubject[string(subject)]
	if !known {
		project, author, name := splitOwner(string(subject))
		id = p.named(siteKey{decode(project), decode(author), decode(name)}, trace.Function)
		if p.surveying {
			p.sites.bySubject[string(subject)] = id
		}
	}
	return id
}

// subScope returns the site of a sub-scope, which has the owner of the line that opens it.
func (p *parser) subScope(owner uint32, name string) uint32 {
	d := &p.sites.list[owner]
	return p.named(siteKey{d.Project, d.Author, cmp.Or(name, "(unnamed)")}, trace.Scope)
}

func (p *parser) named(key siteKey, class trace.Class) uint32 {
	s := p.sites
	if id, known := s.byName[key]; known || !p.surveying {
		p.changed = p.changed || !known
		return id
	}
	d := trace.Site{Project: key.project, Author: key.author, Name: key.name, Class: class}
	if key.name == "" {
		d.Class = trace.Owner
	} else if class == trace.Function && goName.MatchString(key.name) {
		d.Package = names.Package(key.name)
	}
	id := uint32(len(s.list))
	s.list, s.totals, s.byName[key] = append(s.list, d), append(s.totals, trace.Totals{}), id
	return id
}

// count adds a call, which is lost if only its exit is in the log.
func (p *parser) count(site uint32, lost bool) {
	if p.surveying {
		p.sites.totals[site].Calls++
		if lost {
			p.sites.totals[site].Lost++
		}
	}
}
