package rewrite

import (
	"path/filepath"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/stdlib"
)

const (
	timelogPackage = "github.com/instrument/instrument/runtime/timelog"

	embeddedReason = "a //go:embed pattern matches Go files here, and would embed their shadows"
)

// special returns the standard library's case that gives a function this treatment, or nil.
func (p *packagePlan) special(treatment stdlib.Treatment, f *file, scanned *scan.Func) *stdlib.Case {
	return p.cases.Find(treatment, filepath.Base(f.Path), scanned.Receiver, scanned.Name)
}

// obstacle returns why a selected function can have no probe, or "".
func (p *packagePlan) obstacle(f *file, scanned *scan.Func) string {
	switch forbidden := p.special(stdlib.NoProbe, f, scanned); {
	case forbidden != nil:
		return forbidden.Reason
	case p.Standard && !gotool.Within(p.program.env.GOROOT, p.Dir):
		return "GOFIPS140 takes it from a frozen snapshot, which the go command lets no overlay change"
	case p.ImportPath == timelogPackage:
		return "it is part of the recorder"
	case f.embedded || f.part.blocked:
		return embeddedReason
	case p.getsBody(f, scanned):
		return ""
	}
	return scanned.Skip
}

func (p *packagePlan) getsBody(f *file, scanned *scan.Func) bool {
	return scanned.Skip == scan.NoBody && p.special(stdlib.GiveBody, f, scanned) != nil
}

// stampsTheEnd reports whether the return of the package's main function ends the program, which the log must be told.
func (p *packagePlan) stampsTheEnd() bool { return p.Name == "main" && p.program.config.Verb != Test }
