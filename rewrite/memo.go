package rewrite

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"sync"

	"github.com/instrument/instrument/rewrite/internal/scan"
	"github.com/instrument/instrument/rewrite/internal/shadow"
)

// A memo keeps the results of parsing and type checking from one build to the next.
type memo struct {
	folders []string // the trees that may hold some
	tool    string   // results of another build of this code are not trusted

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

// remembered returns the value that is kept under key, or else computes it.
func remembered[T any](m *memo, key string, compute func() (T, error)) (T, error) {
	for _, folder := range m.folders {
		var value T
		if data, ok := shadow.Recall(folder, key); ok && gob.NewDecoder(bytes.NewReader(data)).Decode(&value) == nil {
			m.keep(key, data)
			return value, nil
		}
	}
	value, err := compute()
	var data bytes.Buffer
	if err == nil && gob.NewEncoder(&data).Encode(value) == nil {
		m.keep(key, data.Bytes())
	}
	return value, err
}
