package rewrite

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/gotool"
)

// findTestArguments gives the tests the first word that could be a further package
// and is none, with all that follows it. The go command gives them any word after
// "PACKAGES FLAG", but here packages may follow flags.
func (p *Program) findTestArguments(ctx context.Context) {
	for _, word := range p.args.Further {
		text := p.config.Args[word.Index]
		info, err := os.Stat(p.tool.Abs(text))
		isData := err == nil && info.Mode().IsRegular() && (!strings.HasSuffix(text, ".go") || word.AfterFlag && !p.args.Files())
		if isData || word.AfterFlag && !p.isPackage(ctx, text) {
			p.args = gotool.ParseArgs(string(Test), slices.Insert(slices.Clone(p.config.Args), word.Index, "-args"))
			p.tool.Flags = p.args.Flags
			return
		}
	}
}

func (p *Program) isPackage(ctx context.Context, word string) bool {
	graph, err := p.tool.Offline().List(ctx, []string{word}, false) // the word may be anything, so it is not sent to a proxy
	return err == nil && slices.ContainsFunc(graph.Roots(), func(pkg *gotool.Package) bool { return pkg.Name != "" })
}
