package calls

import (
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// looseFiles is the import path that the go command gives any package that is named by its files.
const looseFiles = "command-line-arguments"

// programOf returns the import path of the main package that a site of this log is in, or "".
func programOf(p *trace.Process, site *trace.Site) string {
	if site.Class == trace.Owner {
		return ""
	}
	program := model.ProgramOf(&model.Site{Name: site.Name, Package: site.Package, File: site.File})
	if program == looseFiles {
		if i := slices.IndexFunc(p.Sites, func(s trace.Site) bool { return s.Name == "main.main" }); i >= 0 {
			return strings.TrimSuffix(p.Sites[i].File, ".go")
		}
	}
	return program
}

// mainPackage returns the import path of a log's own program, or "" if no function of it had a probe.
func mainPackage(p *trace.Process) string {
	found := ""
	for i := range p.Sites {
		// The main package of a plugin may be there too.
		if program := programOf(p, &p.Sites[i]); program != "" && (found == "" || p.Sites[i].Name == "main.main") {
			found = program
		}
	}
	return found
}

// programsClash reports whether one name may stand for functions of several programs.
func programsClash(all []trace.Log) bool {
	programs, sampled := map[string]string{}, map[string]bool{}
	for _, log := range all {
		p := log.Process()
		for i, site := range p.Sites {
			program := programOf(p, &p.Sites[i])
			if program == "" {
				continue
			}
			if other, ok := programs[site.Name]; ok && other != program {
				return true
			}
			programs[site.Name] = program
		}
		// Samples hold functions without probes too, main.main for one.
		if program := mainPackage(p); p.Sampling.Hz > 0 && program != "" {
			sampled[program] = true
		}
	}
	return len(sampled) > 1
}

// InProgram returns the goroutine with its go statement named as the sites are.
func (s *Source) InProgram(who trace.Goroutine) trace.Goroutine {
	if s.MainPackage != "" && who.Origin != nil {
		origin := *who.Origin
		origin.Function, origin.Entry = model.InProgram(s.MainPackage, origin.Function), model.InProgram(s.MainPackage, origin.Entry)
		origin.Runs, origin.AskedBy.Function = model.InProgram(s.MainPackage, origin.Runs), model.InProgram(s.MainPackage, origin.AskedBy.Function)
		origin.Wrapper = model.InProgram(s.MainPackage, origin.Wrapper)
		who.Origin = &origin
	}
	return who
}
