package rewrite

import (
	"fmt"
	"go/version"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/message"
	"github.com/instrument/instrument/internal/rewrite/probe"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/stdlib"
)

// A pendingProbe is a selected function that waits for its messages to be compiled.
type pendingProbe struct {
	file     *file
	scanned  *scan.Func
	decision selectors.Decision
	site     logformat.Descriptor
	loops    []scan.Loop
	request  int // its index among the package's requests for messages, or -1
	subject  selectors.Function
	index    int  // the index of its site in its part's unit, once it is inserted
	inlined  bool // the plain build inlines the function
}

// decide asks the selector about each function of a file, and returns those that get probes.
func (p *packagePlan) decide(f *file) []*pendingProbe {
	var probes []*pendingProbe
	reached := p.matcher.Reaches(f.part.identity)
	author, shortPath := p.owners.of(p.Package, f.Path), p.program.short(f.Path)
	for i := range f.scanned.Funcs {
		scanned := &f.scanned.Funcs[i]
		if p.stampsTheEnd() && f.part == p.own && isMain(scanned) && !f.embedded && !f.part.blocked {
			f.part.unit.Finish(&f.edits, scanned)
		}
		if !reached {
			continue
		}
		subject := f.subject(scanned)
		subject.Author = author
		p.tellMatcher(f, scanned, subject)
		decision := p.matcher.Decide(f.part.identity, subject)
		if decision.Rule == nil || decision.Rule.BuiltIn && !decision.Selected {
			continue
		}
		site := p.describe(f, scanned, subject, decision)
		listed := Function{Name: site.Name, File: shortPath, Line: scanned.Line, Rule: decision.Rule, Why: decision.Why, Variable: subject.Variable}
		if !decision.Selected {
			listed.Skipped = passedOver(decision.Reason, &f.part.counts)
		} else if listed.Skipped = p.obstacle(f, scanned); listed.Skipped != "" {
			listed.unprobeable = true
		} else if isLowerable(decision, site) && p.isPassedOver(f, scanned) {
			listed.Skipped, listed.unprobeable = inlinedReason, true
			f.part.inlined++
		} else {
			listed.Project, listed.Author, listed.System = site.Project, site.Author, decision.System
			listed.slow = decision.Slow > 0
			probes = append(probes, &pendingProbe{file: f, scanned: scanned, decision: decision, site: site, request: -1, subject: subject})
		}
		if listed.Skipped == embeddedReason && !p.warnedOfEmbeds {
			p.warnedOfEmbeds = true
			p.warnings = append(p.warnings, selectors.Diagnostic{
				Pos:     selectors.Position{File: shortPath, Line: scanned.Line, Column: 1},
				Message: "this file, and any like it in its package, gets no probes: " + embeddedReason,
			})
		}
		p.functions = append(p.functions, listed)
	}
	return probes
}

func isMain(f *scan.Func) bool {
	return f.Kind == scan.Declared && f.Receiver == "" && f.Name == "main" && f.Skip == ""
}

// subject returns one of the file's functions as the selector knows it.
func (f *file) subject(scanned *scan.Func) selectors.Function {
	return selectors.Function{
		Receiver: scanned.Receiver, Pointer: scanned.Pointer, Name: scanned.Name, Literal: scanned.Literal,
		Variable: scanned.Kind == scan.Variable, Generated: f.scanned.Generated, Test: scan.IsTest(f.Path),
	}
}

// passedOver counts a function that a rule did not take, and returns the reason in full.
func passedOver(reason selectors.Reason, counts *logformat.Build) string {
	switch reason {
	case selectors.PassedGenerated:
		counts.Generated++
	case selectors.PassedTest:
		counts.Tests++
	case selectors.PassedLiteral:
		counts.Closures++
	default:
		return string(reason)
	}
	return fmt.Sprintf("%s; the option %q takes it", reason, reason.Option())
}

func (p *packagePlan) describe(f *file, scanned *scan.Func, subject selectors.Function, decision selectors.Decision) logformat.Descriptor {
	site := logformat.Descriptor{
		Name: subject.FullName(f.part.identity), Package: f.part.identity.Path,
		Project: decision.Project, Author: decision.Author, Color: decision.Color,
		File: path.Join(p.ImportPath, filepath.Base(f.Path)), Line: scanned.Line, Class: logformat.Function,
	}
	switch {
	case f.part.identity.Name != "main":
	case p.program.config.Verb == Test: // which compiles a main package under its import path
		site.Name = site.Package + strings.TrimPrefix(site.Name, "main")
	default:
		site.Package = "main"
	}
	switch {
	case scanned.Kind == scan.Variable:
		site.Class = logformat.Variable
	case decision.System:
		site.Class = logformat.System
	}
	if renamed := p.special(stdlib.Rename, f, scanned); renamed != nil && decision.Rule.BuiltIn {
		site.Name, site.Package = renamed.Name, renamed.As
	}
	return site
}

func (p *packagePlan) insert(pending *pendingProbe, messages *message.Result) {
	f, scanned, unit := pending.file, pending.scanned, pending.file.part.unit
	extras := probe.Extras{}
	if pending.request >= 0 {
		extras = messages.Extras[pending.request]
		unit.Messages = true
	}
	unit.Further = p.furtherFields(pending).AddInt(logformat.Slow, int64(pending.decision.Slow))
	extras.Args, extras.Loops = pending.decision.Args, pending.loops
	pending.index, p.probes = unit.SiteCount(), append(p.probes, pending)
	switch {
	case scanned.Kind == scan.Variable:
		if p.predatesGenerics() {
			probe.Lift(&f.edits, f.Text, &f.scanned)
		}
		unit.Variable(&f.edits, f.Text, scanned, pending.site)
	case p.getsBody(f, scanned):
		unit.Sleep(&f.edits, scanned, pending.site)
	case pending.decision.Rule.BuiltIn && p.special(stdlib.TimeParks, f, scanned) != nil && unit.Waits(&f.edits, f.Text, scanned, pending.site):
	default:
		unit.Function(&f.edits, scanned, pending.site, extras)
	}
	f.part.counts.Selected++
	f.part.counts.System = f.part.counts.System || pending.site.Class == logformat.System
	// Such a package has start-up work already, which must not see -env: arguments.
	unit.Start = !p.Standard && (slices.Contains(p.Imports, "os") || slices.Contains(p.Imports, "flag"))
}

func (p *packagePlan) predatesGenerics() bool {
	return p.Module != nil && version.Compare("go"+p.Module.GoVersion, "go1.18") < 0
}
