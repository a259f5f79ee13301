// Package changes finds the functions whose code differs from that of an earlier
// commit. It compares the text that the compiler is given, so it makes no
// difference whether git has that text staged, unstaged or untracked.
package changes

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/scan"
)

// A File is a Go file of the working tree.
type File struct {
	scan.Source
	Name string // from the top of the repository, with slashes
}

// A Diff is the files that differ between a merge base and the working tree.
type Diff struct {
	Base string
	Now  []File
	Then []OldFile // those that may hold the earlier form of a function in Now

	repository repository
}

// An OldFile is a file of the merge base.
type OldFile struct {
	Name, Object string
	Gone         bool // it may have been renamed
}

// Compare compares files with the merge base of revision and HEAD, in the repository whose top folder is top.
func Compare(ctx context.Context, top, revision string, files []File) (*Diff, error) {
	d := &Diff{repository: repository(top)}
	var err error
	if d.Base, err = d.repository.mergeBase(ctx, revision); err != nil {
		return nil, err
	}
	objects, err := d.repository.goFiles(ctx, d.Base)
	if err != nil {
		return nil, err
	}
	folders, anyNew := map[string]bool{}, false
	for _, file := range files {
		object, known := objects[file.Name]
		if known && object == objectName(file.Text, len(object)) {
			continue
		}
		d.Now, folders[path.Dir(file.Name)], anyNew = append(d.Now, file), true, anyNew || !known
		if known {
			d.Then = append(d.Then, OldFile{Name: file.Name, Object: object})
		}
	}
	for _, file := range files {
		delete(objects, file.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		if anyNew || folders[path.Dir(name)] {
			if _, err := os.Lstat(filepath.Join(top, name)); err != nil {
				d.Then = append(d.Then, OldFile{name, objects[name], true})
			}
		}
	}
	return d, nil
}

// objectName returns git's name for a file's content, in a repository whose names have this many digits.
func objectName(text []byte, digits int) string {
	hash := sha1.New()
	if digits == 2*sha256.Size {
		hash = sha256.New()
	}
	hash.Write(fmt.Appendf(nil, "blob %d\x00", len(text)))
	hash.Write(text)
	return hex.EncodeToString(hash.Sum(nil))
}

// Functions returns the functions and literals that differ, each with a phrase for the user.
// Code is the same if it was anywhere in its folder, or in a file that has since been renamed.
func (d *Diff) Functions(ctx context.Context) (map[scan.Place]string, error) {
	objects := make([]string, len(d.Then))
	for i, file := range d.Then {
		objects[i] = file.Object
	}
	texts, err := d.repository.read(ctx, objects)
	if err != nil {
		return nil, err
	}
	const anywhere = ""
	type known struct{ folder, name, code string }
	before, existed := map[known]bool{}, map[string]bool{}
	for i, file := range d.Then {
		existed[file.Name] = true
		for _, f := range functionsOf(texts[i]) {
			before[known{path.Dir(file.Name), f.name, f.code}] = true
			before[known{path.Dir(file.Name), f.name, ""}] = true
			if file.Gone {
				before[known{anywhere, f.name, f.code}] = true
				before[known{anywhere, f.name, ""}] = true
			}
		}
	}
	changed := map[scan.Place]string{}
	for _, file := range d.Now {
		had := func(name, code string) bool {
			return before[known{path.Dir(file.Name), name, code}] || !existed[file.Name] && before[known{anywhere, name, code}]
		}
		for _, f := range functionsOf(file.Text) {
			place := scan.Place{Path: file.Path, Body: f.body}
			if !had(f.name, "") {
				changed[place] = "new since " + d.Base[:7]
			} else if !had(f.name, f.code) {
				changed[place] = "differs from " + d.Base[:7]
			}
		}
	}
	return changed, nil
}
