package binlog

import (
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

func decodeSite(f logformat.Fields) trace.Site {
	d, inlinable := logformat.DecodeDescriptor(f), f.Get(logformat.Inlinable)
	return trace.Site{
		Name: d.Name, Package: d.Package, Project: d.Project, Author: d.Author,
		File: d.File, Line: d.Line, Class: classOf(d.Class), Color: d.Color, Labels: d.Labels,
		Literal: f.Get(logformat.Literal), Inlinable: inlinable == logformat.IsInlinable, Small: inlinable == logformat.LooksInlinable,
		AllocsAtMost: inlinable == logformat.IsInlinable || inlinable == logformat.CallsInlinable,
	}
}

func classOf(class logformat.Class) trace.Class {
	switch class {
	case logformat.System:
		return trace.System
	case logformat.Variable:
		return trace.Variable
	case logformat.Scope:
		return trace.Scope
	case logformat.Owner:
		return trace.Owner
	case logformat.LoopBody:
		return trace.LoopBody
	case logformat.Function:
	}
	return trace.Function
}

func decodeBuild(f logformat.Fields) trace.Build {
	b := logformat.DecodeBuild(f)
	return trace.Build{
		Selectors: b.Selectors, Selected: b.Selected, System: b.System,
		Generated: b.Generated, Tests: b.Tests, Closures: b.Closures, NoSampling: b.NoSampling,
		NoHooks: f.Get(logformat.NoHooks), Inlined: int(f.Int(logformat.Inlined)),
	}
}
