package rewrite

import (
	"go/version"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/scan"
)

// findLoops gives each probe the loops of its function that may be over an iterator.
// The files are compiled together, and their scan is remembered under scanKey.
func (p *packagePlan) findLoops(scanKey string, files []*file, probes []*pendingProbe) error {
	var plain [][]int
	for _, pending := range probes {
		if len(pending.scanned.Loops) == 0 || pending.site.Class != logformat.Function || !p.allowsIterators(pending.file) {
			continue
		}
		if plain == nil {
			var err error
			if plain, err = remembered(p.memo, "loops-"+scanKey, func() ([][]int, error) { return scan.PlainLoops(sourcesOf(files)) }); err != nil {
				return err
			}
		}
		inFile := plain[slices.Index(files, pending.file)]
		pending.loops = slices.DeleteFunc(slices.Clone(pending.scanned.Loops), func(loop scan.Loop) bool {
			return slices.Contains(inFile, loop.Body.Start)
		})
	}
	return nil
}

// allowsIterators reports whether a file may be at Go 1.23 or later, to which a build constraint can raise it.
func (p *packagePlan) allowsIterators(f *file) bool {
	return !p.program.env.Before("go1.23") &&
		(p.Module == nil || len(f.scanned.Constraints) > 0 || version.Compare("go"+p.Module.GoVersion, "go1.23") >= 0)
}
