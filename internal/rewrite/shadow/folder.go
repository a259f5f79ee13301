// Package shadow keeps the folder that holds rewritten files.
//
// A file's name holds a hash of its content, and every file is renamed into
// place, the overlay last. So a command that is killed, or that runs beside
// another, never changes what an existing overlay refers to.
package shadow

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Name is the folder's usual name, in the root of the module or workspace.
const Name = ".instrument"

// The signature is the file that allows anything in a folder to be removed.
const (
	signature     = ".instrument-tree"
	signatureText = "The instrument command made this folder, and can make it again.\n"
)

// ErrForeign says that a folder has content which is not a shadow tree.
var ErrForeign = errors.New("the folder is not empty and instrument did not make it; move it away, or name another with -shadow")

// Claim makes dir a shadow folder, unless it holds someone else's files.
func Claim(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == signature }) {
		// A listing may miss the first of the files that another command is just writing.
		if _, err := os.Stat(filepath.Join(dir, signature)); err != nil {
			return fmt.Errorf("%s: %w", dir, ErrForeign)
		}
	}
	// Written every time, which also finds out whether the folder can be written to.
	if err := os.WriteFile(filepath.Join(dir, signature), []byte(signatureText), 0o666); err != nil {
		return err
	}
	return public.write(filepath.Join(dir, ".gitignore"), []byte("*\n"))
}

// WriteFile gives the file at path this content in one step, unless it has it already.
// Only the user can read the file, or enter a folder that is made for it.
func WriteFile(path string, data []byte) error { return private.write(path, data) }

func (a access) write(path string, data []byte) error {
	if holds(path, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), a.folder); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), ".new-"+rand.Text())
	err := os.WriteFile(temporary, data, a.file)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		os.Remove(temporary)
	}
	return err
}

func holds(path string, data []byte) bool {
	have, err := os.ReadFile(path)
	return err == nil && bytes.Equal(have, data)
}

// Hash returns a short name for some content.
func Hash(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintln(hash, len(part))
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
