package rewrite

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"sync"

	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// A memo keeps the results of parsing and type checking from one build to the next.
type memo struct {
	folders []string // the shadow trees that may hold results
	tool    string   // identifies this build of the tool, since another's results are not trusted

	mu   sync.Mutex
	used map[string][]byte
}

func newMemo(folders []string) *memo {
	m := &memo{folders: folders, tool: fmt.Sprint("process ", os.Getpid()), used: map[string][]byte{}}
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			m.tool = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return m
}

func (m *memo) key(kind, subject string, sources []scan.Source) string {
	parts := [][]byte{[]byte(m.tool), []byte(subject)}
	for _, source := range sources {
		parts = append(parts, []byte(source.Path), source.Text)
	}
	return kind + "-" + shadow.Hash(parts...)
}

func (m *memo) keep(key string, data []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used[key] = data
}

func (m *memo) forget(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.used, key)
}

// recall returns what is kept under key, if anything, and marks it to be kept for the next build.
func (m *memo) recall(key string) []byte {
	m.mu.Lock()
	data := m.used[key]
	m.mu.Unlock()
	for i := 0; data == nil && i < len(m.folders); i++ {
		if data = shadow.Recall(m.folders[i], key); data != nil {
			m.keep(key, data)
		}
	}
	return data
}

// remembered returns the value that is kept under key, or else computes it.
func remembered[T any](m *memo, key string, compute func() (T, error)) (T, error) {
	var value T
	if data := m.recall(key); data != nil && gob.NewDecoder(bytes.NewReader(data)).Decode(&value) == nil {
		return value, nil
	}
	return computed(m, key, compute)
}

func computed[T any](m *memo, key string, compute func() (T, error)) (T, error) {
	value, err := compute()
	var data bytes.Buffer
	if err == nil && gob.NewEncoder(&data).Encode(value) == nil {
		m.keep(key, data.Bytes())
	}
	return value, err
}
