package rewrite

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// A memo keeps the results of parsing, type checking and compiling from one build to the next.
type memo struct {
	folders []string // the shadow trees that may hold results
	tool    string   // identifies this build of the tool, since another's results are not trusted
	used    sync.Map // by key, the encoded results that the next build is to have
	decoded sync.Map // by key, the results that this build has asked for
}

// errPassing comes with a result that is good for this build alone, since the same key may give another next time.
var errPassing = errors.New("the result is not to be kept")

func newMemo(folders []string) *memo {
	m := &memo{folders: folders, tool: fmt.Sprint("process ", os.Getpid())}
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			m.tool = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return m
}

func (m *memo) key(kind, subject string, sources ...scan.Source) string {
	parts := [][]byte{[]byte(m.tool), []byte(subject)}
	for _, source := range sources {
		parts = append(parts, []byte(source.Path), source.Text)
	}
	return kind + "-" + shadow.Hash(parts...)
}

// recall returns what is kept under key, if anything, and marks it to be kept for the next build.
func (m *memo) recall(key string) []byte {
	for _, folder := range m.folders {
		if data := shadow.Recall(folder, key); data != nil {
			m.used.LoadOrStore(key, data)
			return data
		}
	}
	return nil
}

// remembered returns the value that is kept under key, or else computes it. The caller must not change it.
func remembered[T any](m *memo, key string, compute func() (T, error)) (T, error) {
	return rememberedIf(m, key, func(T) bool { return true }, compute)
}

// rememberedIf is for a value that depends on more than its key. It is computed again unless it still holds.
func rememberedIf[T any](m *memo, key string, holds func(T) bool, compute func() (T, error)) (T, error) {
	if value, ok := m.decoded.Load(key); ok {
		return value.(T), nil
	}
	value, ok := decode[T](m.recall(key))
	var err error
	if !ok || !holds(value) {
		value, err = computed(compute, func(data []byte) { m.used.Store(key, data) })
	}
	if err == nil {
		m.decoded.Store(key, value)
	}
	return value, err
}

// cacheLasts is how long a file stays in the user's cache after it was written.
const cacheLasts = 30 * 24 * time.Hour

// cached is like remembered, for what all modules or all verbs share: only a build writes the memo, and the next
// one replaces it. The value is in a file of the user's cache, which holds only the last key that was asked for.
func cached[T any](folder, name, key string, compute func() (T, error)) (T, error) {
	folder = filepath.Join(shadow.UserCache(), folder)
	data, _ := os.ReadFile(filepath.Join(folder, name)) // there may be none yet
	if data, fits := bytes.CutPrefix(data, []byte(key)); fits {
		if value, ok := decode[T](data); ok {
			return value, nil
		}
	}
	return computed(compute, func(data []byte) {
		_ = shadow.WriteFile(filepath.Join(folder, name), append([]byte(key), data...)) // only time is lost
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLasts {
				_ = os.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	})
}

// unlessEdited is for a computation that reads files itself. One of them may be saved after it has given the key.
func unlessEdited[T any](key string, keyNow func() string, compute func() (T, error)) func() (T, error) {
	return func() (T, error) {
		value, err := compute()
		if err == nil && keyNow() != key {
			err = errPassing
		}
		return value, err
	}
}

func computed[T any](compute func() (T, error), keep func(data []byte)) (T, error) {
	value, err := compute()
	if errors.Is(err, errPassing) {
		return value, nil
	}
	var data bytes.Buffer
	if err == nil && gob.NewEncoder(&data).Encode(value) == nil {
		keep(data.Bytes())
	}
	return value, err
}

func decode[T any](data []byte) (value T, ok bool) {
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err == nil
}

// once returns the value under key in values. Only the first caller computes it.
func once[T any](values *sync.Map, key any, compute func() T) T {
	get, _ := values.LoadOrStore(key, sync.OnceValue(compute))
	return get.(func() T)()
}
