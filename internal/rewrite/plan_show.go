package rewrite

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"

	"github.com/instrument/instrument/internal/rewrite/splice"
)

// Show returns a file as it is compiled, but formatted for reading, and whether it has any edits.
func (p *Plan) Show(path string) (text []byte, edited bool, err error) {
	wanted, err := os.Stat(p.program.tool.Abs(path))
	if err != nil {
		return nil, false, err
	}
	for _, pkg := range p.packages {
		for _, part := range pkg.parts() {
			for i, name := range part.names {
				if name != filepath.Base(path) {
					continue
				}
				if info, err := os.Stat(filepath.Join(pkg.Dir, name)); err != nil || !os.SameFile(info, wanted) {
					continue
				}
				if part.files == nil || part.files[i].edits.Empty() {
					text, err := p.program.overlay.ReadFile(filepath.Join(pkg.Dir, name))
					return text, false, err
				}
				text, err := readable(part.files[i])
				return text, true, err
			}
		}
	}
	return nil, false, fmt.Errorf("%s is not part of the build: it is in no package here, or a build constraint leaves it out", path)
}

var lineDirective = regexp.MustCompile(`/\*line [^*]*\*/`)

// readable gives each inserted statement its own lines, and leaves comments with the code that they were on.
func readable(f *file) ([]byte, error) {
	edits := splice.File{Head: f.edits.Head, Tail: lineDirective.ReplaceAllString(f.edits.Tail, "")}
	for _, edit := range f.edits.Edits {
		edit.Text = lineDirective.ReplaceAllString(edit.Text, "")
		edits.Add(edit)
	}
	text, err := edits.Plain(f.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	tree, err := decorator.Parse(text)
	if err != nil {
		return nil, err
	}
	prefix := string(f.part.unit.Prefix)
	dst.Inspect(tree, func(node dst.Node) bool {
		if block, ok := node.(*dst.BlockStmt); ok {
			spread(block, prefix)
		}
		return true
	})
	var out bytes.Buffer
	err = decorator.Fprint(&out, tree)
	return out.Bytes(), err
}

func spread(block *dst.BlockStmt, prefix string) {
	leading := true
	for _, statement := range block.List {
		decorations := statement.Decorations()
		inserted := isInserted(statement, prefix)
		if leading = leading && inserted; leading {
			// A comment that followed the brace now follows the probe.
			block.Decs.Lbrace.Append(decorations.End.All()...)
			decorations.End.Clear()
		}
		if inserted {
			decorations.Before, decorations.After = max(decorations.Before, dst.NewLine), max(decorations.After, dst.NewLine)
			last := block.List[len(block.List)-1].Decorations()
			last.After = max(last.After, dst.NewLine)
		}
	}
}

// isInserted reports whether the first name in a statement is one of the rewriter's.
func isInserted(statement dst.Stmt, prefix string) bool {
	first := ""
	dst.Inspect(statement, func(node dst.Node) bool {
		if name, ok := node.(*dst.Ident); ok && first == "" {
			first = name.Name
		}
		return first == ""
	})
	return strings.HasPrefix(first, prefix)
}
