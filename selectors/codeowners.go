package selectors

import (
	"path"
	"slices"
	"strings"
)

// CodeOwnersPaths returns where a repository may keep its CODEOWNERS file,
// relative to its root. The first that exists counts.
func CodeOwnersPaths() []string {
	return []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"}
}

// CodeOwners is a parsed CODEOWNERS file. A nil one owns nothing.
type CodeOwners struct{ entries []ownership }

type ownership struct {
	elements   []string // of the pattern, from the root
	folderOnly bool
	owners     string
}

// ParseCodeOwners reads the syntax of GitHub, and the sections of GitLab. As
// there, a line that makes no sense matches nothing.
func ParseCodeOwners(text string) *CodeOwners {
	c := &CodeOwners{}
	var sectionOwners []string
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimFunc(line, isSpace)
		if strings.HasPrefix(strings.TrimPrefix(line, "^"), "[") {
			sectionOwners = ownerFields(line[strings.LastIndexByte(line, ']')+1:])
			continue
		}
		fields := ownerFields(line)
		if len(fields) == 0 {
			continue
		}
		pattern, owners := fields[0], fields[1:]
		if len(owners) == 0 {
			owners = sectionOwners
		}
		pattern, folderOnly := strings.CutSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		elements := strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' })
		c.entries = append(c.entries, ownership{elements, folderOnly, strings.Join(owners, " ")})
	}
	return c
}

// ownerFields splits a line, up to its comment, at spaces that are not escaped.
func ownerFields(line string) []string {
	var fields []string
	for _, field := range strings.Fields(strings.ReplaceAll(line, `\ `, "\x00")) {
		if field[0] == '#' {
			break
		}
		fields = append(fields, strings.ReplaceAll(field, "\x00", " "))
	}
	return fields
}

// Of returns the owners of a file, separated by spaces, or "". The file's path
// has forward slashes and is relative to the repository's root.
func (c *CodeOwners) Of(file string) string {
	if c == nil {
		return ""
	}
	elements := strings.Split(file, "/")
	for _, entry := range slices.Backward(c.entries) {
		if entry.covers(elements) {
			return entry.owners
		}
	}
	return ""
}

func (o ownership) covers(file []string) bool {
	// reached[n] says that the pattern so far can match the first n elements.
	reached := make([]bool, len(file)+1)
	reached[0] = true
	last := ""
	for _, last = range o.elements {
		first := slices.Index(reached, true)
		if first < 0 {
			return false
		}
		for n := len(file); n >= 0; n-- {
			if last == "**" {
				reached[n] = n >= first
			} else if reached[n] = n > 0 && reached[n-1]; reached[n] {
				reached[n], _ = path.Match(last, file[n-1])
			}
		}
	}
	// A pattern that matches a folder covers all below it, but docs/* does not.
	folder := slices.Contains(reached[:len(file)], true) && (last != "*" || o.folderOnly)
	return folder || reached[len(file)] && !o.folderOnly
}
