package binlog

import (
	"github.com/instrument/instrument/analyze/internal/trace"
	"github.com/instrument/instrument/internal/format2"
	"github.com/instrument/instrument/runtime/logformat"
)

func decodeSite(f logformat.Fields) trace.Site {
	d := logformat.DecodeDescriptor(f)
	return trace.Site{
		Name: d.Name, Package: d.Package, Project: d.Project, Author: d.Author,
		File: d.File, Line: d.Line, Class: classOf(d.Class), Color: d.Color, Labels: d.Labels,
		Literal: f.Get(format2.Literal), Inlinable: f.Get(format2.Inlinable) == format2.IsInlinable, Small: f.Get(format2.Inlinable) != "",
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
	case format2.LoopBody:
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
		NoHooks: f.Get(format2.NoHooks), Inlined: int(f.Int(format2.Inlined)),
	}
}
