package model

import (
	"path"
	"strings"
)

// ProgramOf returns the import path of the main package that a site is in, or "" if it is in none.
func ProgramOf(s *Site) string {
	if s.Program != "" || s.Package != "main" || s.File == "" || !strings.HasPrefix(s.Name, "main.") {
		return s.Program
	}
	return path.Dir(s.File)
}

// InProgram spells a name of package main with the import path of its program.
// It returns any other name as it is, and so it does if program is "".
func InProgram(program, name string) string {
	if rest, ok := strings.CutPrefix(name, "main."); ok && program != "" {
		return program + "." + rest
	}
	return name
}

// Qualified returns the site as it is named beside other programs. It takes the result of ProgramOf.
func Qualified(s *Site, program string) *Site {
	if program == "" || s.Program != "" {
		return s
	}
	qualified := *s
	qualified.Name, qualified.Package, qualified.Program = InProgram(program, s.Name), program, program
	qualified.Short = InProgram(path.Base(program), s.Name)
	return &qualified
}

// Unqualified returns the site as it is named in a report of its program alone.
func Unqualified(s *Site) *Site {
	if s.Program == "" {
		return s
	}
	plain := *s
	plain.Name, plain.Package, plain.Program = "main"+strings.TrimPrefix(s.Name, s.Program), "main", ""
	plain.Short = plain.Name
	return &plain
}

// Matches reports whether a test of names passes either name of a site.
func Matches(s *Site, matches func(name string) bool) bool {
	return s.Name != "" && (matches(s.Name) || s.Program != "" && matches(Unqualified(s).Name))
}
