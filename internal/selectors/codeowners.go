package selectors

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// CodeOwnersPaths returns where a repository may keep its CODEOWNERS file,
// relative to its root. The first that exists counts.
func CodeOwnersPaths() []string {
	return []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"}
}

// A Forge is a host of repositories, with its own rules for CODEOWNERS.
type Forge uint8

// The forges.
const (
	GitHub Forge = iota
	GitLab
)

// CodeOwners is a parsed CODEOWNERS file. A nil one owns nothing.
type CodeOwners struct{ sections []*section }

// A section gives a file the owners of its last entry that matches. GitHub has only one.
type section struct {
	name                string
	entries, exclusions []ownership
}

type ownership struct {
	elements []string // of the pattern, from the root
	// The pattern can match a file itself, or a folder above it.
	file, folder bool
	owners       []string
}

// heading is GitLab's "^[Name][approvals] default owners".
var heading = regexp.MustCompile(`^\^?\[([^\]]+)\](?:\[[\s\d]*\])?([\s@#].*)?$`)

// ParseCodeOwners reads a file by GitLab's rules if it has sections or
// exclusions, which only GitLab knows, and otherwise by GitHub's.
func ParseCodeOwners(text string) *CodeOwners {
	if slices.ContainsFunc(ownerLines(text), func(line string) bool { return line[0] == '!' || heading.MatchString(line) }) {
		return GitLab.ParseCodeOwners(text)
	}
	return GitHub.ParseCodeOwners(text)
}

// ParseCodeOwners reads a file by the forge's rules. As there, a line that makes no sense matches nothing.
func (f Forge) ParseCodeOwners(text string) *CodeOwners {
	if f == GitLab {
		return parseGitLab(ownerLines(text))
	}
	only := &section{}
	for _, line := range ownerLines(text) {
		fields := beforeComment(ownerFields(line))
		pattern, folderOnly := strings.CutSuffix(fields[0], "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		// There are no ranges, so a bracket is itself.
		elements := pathElements(strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, `[`, `\[`).Replace(pattern))
		// A pattern that matches a folder covers all below it, but docs/* does not.
		only.entries = append(only.entries, ownership{elements, !folderOnly, folderOnly || path.Base(pattern) != "*", fields[1:]})
	}
	return &CodeOwners{[]*section{only}}
}

func parseGitLab(lines []string) *CodeOwners {
	current := &section{}
	c := &CodeOwners{[]*section{current}}
	var defaults []string
	for _, line := range lines {
		if parts := heading.FindStringSubmatch(line); parts != nil {
			current, defaults = c.section(strings.TrimSpace(parts[1])), mentions(beforeComment(ownerFields(parts[2])))
			continue
		}
		fields := ownerFields(line)
		pattern, excluded := strings.CutPrefix(fields[0], "!")
		pattern, folder := strings.CutSuffix(pattern, "/")
		if !strings.HasPrefix(fields[0], "/") && !strings.HasPrefix(fields[0], "!/") {
			pattern = "**/" + pattern
		}
		if !folder && path.Base(pattern) == "**" { // only "**/" crosses folders
			pattern = strings.TrimSuffix(pattern, "*")
		}
		// An entry has no comment: GitLab takes whoever is mentioned on its line.
		entry := ownership{pathElements(strings.ReplaceAll(pattern, "[!", "[^")), !folder, folder, mentions(fields[1:])}
		if len(entry.owners) == 0 {
			entry.owners = defaults
		}
		if excluded {
			current.exclusions = append(current.exclusions, entry)
		} else {
			current.entries = append(current.entries, entry)
		}
	}
	return c
}

// section returns the one with this name in any letter case, which it adds if need be.
func (c *CodeOwners) section(name string) *section {
	for _, s := range c.sections {
		if strings.EqualFold(s.name, name) {
			return s
		}
	}
	c.sections = append(c.sections, &section{name: name})
	return c.sections[len(c.sections)-1]
}

// ownerLines returns the lines that are neither blank nor comments.
func ownerLines(text string) []string {
	var lines []string
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimFunc(line, isSpace); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// ownerFields splits a line at spaces that are not escaped.
func ownerFields(line string) []string {
	fields := strings.Fields(strings.ReplaceAll(line, `\ `, "\x00"))
	for i, field := range fields {
		fields[i] = strings.ReplaceAll(field, "\x00", " ")
	}
	return fields
}

func beforeComment(fields []string) []string {
	if at := slices.IndexFunc(fields, func(field string) bool { return field[0] == '#' }); at >= 0 {
		return fields[:at]
	}
	return fields
}

// mentions returns the fields that name a user, a group, a role or an address.
func mentions(fields []string) []string {
	var names []string
	for _, field := range fields {
		if strings.Contains(field, "@") {
			names = append(names, strings.Trim(field, "#,.;()"))
		}
	}
	return names
}

func pathElements(pattern string) []string {
	return strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' })
}

// Of returns the owners of a file, separated by spaces, or "". The file's path
// has forward slashes and is relative to the repository's root.
func (c *CodeOwners) Of(file string) string {
	if c == nil {
		return ""
	}
	elements := strings.Split(file, "/")
	var owners []string
	for _, s := range c.sections {
		for _, owner := range s.ownersOf(elements) {
			if !slices.Contains(owners, owner) {
				owners = append(owners, owner)
			}
		}
	}
	return strings.Join(owners, " ")
}

func (s *section) ownersOf(file []string) []string {
	if slices.ContainsFunc(s.exclusions, func(o ownership) bool { return o.covers(file) }) {
		return nil
	}
	for _, entry := range slices.Backward(s.entries) {
		if entry.covers(file) {
			return entry.owners
		}
	}
	return nil
}

func (o ownership) covers(file []string) bool {
	// reached[n] says that the pattern so far can match the first n elements.
	reached := make([]bool, len(file)+1)
	reached[0] = true
	for _, element := range o.elements {
		first := slices.Index(reached, true)
		if first < 0 {
			return false
		}
		for n := len(file); n >= 0; n-- {
			if element == "**" {
				reached[n] = n >= first
			} else if reached[n] = n > 0 && reached[n-1]; reached[n] {
				reached[n], _ = path.Match(element, file[n-1])
			}
		}
	}
	return o.folder && slices.Contains(reached[:len(file)], true) || o.file && reached[len(file)]
}
