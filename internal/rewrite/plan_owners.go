package rewrite

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/textfile"
)

const maxCodeOwners = 16 << 20

// owners finds files' authors in their repositories' CODEOWNERS files.
type owners struct {
	program  *Program
	mu       sync.Mutex
	byModule map[string]repository
	err      error // why a CODEOWNERS file was refused
}

type repository struct {
	root, file string // file is empty if there is none
	owners     *selectors.CodeOwners
}

func (o *owners) of(pkg *gotool.Package, file string) string {
	if !o.program.yours[pkg.ImportPath] {
		return ""
	}
	module := o.program.Root()
	if pkg.Module != nil && pkg.Module.Dir != "" {
		module = pkg.Module.Dir
	}
	o.mu.Lock()
	repo, known := o.byModule[module]
	if !known {
		repo = o.read(o.repositoryRoot(module))
		o.byModule[module] = repo
	}
	o.mu.Unlock()
	rel, err := filepath.Rel(repo.root, file)
	if err != nil || !filepath.IsLocal(rel) {
		return ""
	}
	return repo.owners.Of(filepath.ToSlash(rel))
}

// repositoryRoot returns the top of the module's repository. With none, as in an unpacked archive, the workspace or the module stands in.
func (o *owners) repositoryRoot(module string) string {
	if top := repositoryTop(module); isRepository(top) {
		return top
	}
	if root := o.program.Root(); gotool.Within(root, module) {
		return root
	}
	return module
}

func (o *owners) read(root string) repository {
	for _, name := range selectors.CodeOwnersPaths() {
		file := filepath.Join(root, name)
		text, err := textfile.Read(file, maxCodeOwners)
		_, tooLarge := errors.AsType[*textfile.LimitError](err)
		if _, notText := errors.AsType[*textfile.EncodingError](err); tooLarge || notText {
			o.err = err
		} else if err == nil {
			return repository{root, file, parseOwners(root, name, text)}
		}
	}
	return repository{root: root}
}

// parseOwners reads a CODEOWNERS file. The file's place, or else the repository, or else the text tells whose dialect it is in.
func parseOwners(root, name, text string) *selectors.CodeOwners {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(root, name))
		return err == nil
	}
	switch folder := filepath.Dir(name); {
	case folder == ".github":
		return selectors.GitHub.ParseCodeOwners(text)
	case folder == ".gitlab", !has(".github") && (has(".gitlab") || has(".gitlab-ci.yml")):
		return selectors.GitLab.ParseCodeOwners(text)
	}
	return selectors.ParseCodeOwners(text)
}
