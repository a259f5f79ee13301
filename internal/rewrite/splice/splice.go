// Package splice edits Go source text without moving any of it: what is inserted
// holds no line break, and a line directive after it restores the position.
package splice

import (
	"bytes"
	"cmp"
	"fmt"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// An Edit replaces the bytes from Start to End, which lie on one line.
// Edits at one offset keep their order.
type Edit struct {
	Start, End int
	Text       string
	// Foreign says that Text holds a line directive that names another file.
	Foreign bool
}

// Insert returns the edit that puts text at offset.
func Insert(offset int, text string) Edit {
	return Edit{Start: offset, End: offset, Text: text}
}

// A File is the edits to one source file.
type File struct {
	Head  string // whole lines, for build constraints
	Edits []Edit
	Tail  string // declarations after the last line
}

// Empty reports whether f changes nothing.
func (f *File) Empty() bool { return len(f.Edits) == 0 && f.Head == "" && f.Tail == "" }

// Add queues edits.
func (f *File) Add(edits ...Edit) { f.Edits = append(f.Edits, edits...) }

var byteOrderMark = []byte("\ufeff")

// Apply returns src edited, with every position in it as it is in the file at path.
// It fails if two edits overlap.
func (f *File) Apply(path string, src []byte) ([]byte, error) {
	lines := lineTable(src)
	edited, err := f.apply(src, "//line "+path+":1:1\n", func(out []byte, edit Edit) []byte {
		at := lines.Position(lines.Pos(edit.End))
		if edit.Foreign {
			return append(out, Directive(cmp.Or(at.Filename, path), at.Line, at.Column)...)
		}
		if at.Column == 0 { // under a directive of the user's that gives no columns
			return out
		}
		if strings.HasSuffix(strings.TrimSpace(edit.Text), ";") && overflows(out, src[edit.End:]) {
			out = append(out, '\n')
		}
		out = strconv.AppendInt(append(out, "/*line :"...), int64(at.Line), 10)
		out = strconv.AppendInt(append(out, ':'), int64(at.Column), 10)
		return append(out, "*/"...)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return edited, nil
}

// overflows reports whether code that is still to come on this line would lie
// beyond column 255, where the compiler stops counting whatever directives say.
func overflows(out, rest []byte) bool {
	const room = 255 - len("/*line :99999:999*/")
	rest, _, _ = bytes.Cut(rest[:min(len(rest), room)], []byte("\n"))
	written := len(out) - bytes.LastIndexByte(out, '\n')
	return written+len(rest) > room && len(bytes.TrimSpace(rest)) > 0
}

// Plain returns src edited, with no line directives added.
func (f *File) Plain(src []byte) ([]byte, error) {
	return f.apply(src, "", func(out []byte, _ Edit) []byte { return out })
}

func (f *File) apply(src []byte, header string, restore func([]byte, Edit) []byte) ([]byte, error) {
	slices.SortStableFunc(f.Edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	out := make([]byte, 0, len(src)+len(f.Tail)+128*len(f.Edits)+256)
	out = append(append(out, f.Head...), header...)
	done := len(src) - len(bytes.TrimPrefix(src, byteOrderMark)) // a mark is legal only at the very start
	for i, edit := range f.Edits {
		if i > 0 && edit.Start < done {
			return nil, fmt.Errorf("two edits overlap: %s, and %s", f.Edits[i-1].describe(src), edit.describe(src))
		}
		out = append(append(out, src[done:edit.Start]...), edit.Text...)
		out, done = restore(out, edit), edit.End
	}
	out = append(out, src[done:]...)
	if f.Tail != "" {
		out = append(append(out, '\n'), f.Tail...)
	}
	return out, nil
}

func (e Edit) describe(src []byte) string {
	before := src[:e.Start]
	line, column := 1+bytes.Count(before, []byte("\n")), e.Start-bytes.LastIndexByte(before, '\n')
	return fmt.Sprintf("%d:%d %q -> %q", line, column, src[e.Start:e.End], e.Text)
}

// Directive returns the comment that gives the next token this position.
func Directive(file string, line, column int) string {
	file = strings.NewReplacer("*/", "*_", "\n", "_").Replace(file)
	if column == 0 {
		return fmt.Sprintf("/*line %s:%d*/", file, line)
	}
	return fmt.Sprintf("/*line %s:%d:%d*/", file, line, column)
}

// lineTable maps offsets to positions, heeding the source's own line directives.
// The file's name is empty wherever none of them gives one.
func lineTable(src []byte) *token.File {
	file := token.NewFileSet().AddFile("", -1, len(src))
	if !bytes.Contains(src, []byte("//line ")) && !bytes.Contains(src, []byte("/*line ")) {
		file.SetLinesForContent(src)
		return file
	}
	var tokens scanner.Scanner
	tokens.Init(file, src, nil, 0)
	for {
		if _, kind, _ := tokens.Scan(); kind == token.EOF {
			return file
		}
	}
}
