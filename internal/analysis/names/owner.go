package names

import "strings"

// Owner spells an owner for people: "project (author)", or the project alone if there is no author.
func Owner(project, author string) string {
	if author == "" {
		return project
	}
	return project + " (" + author + ")"
}

// Subject spells a function with its owner, for people.
func Subject(project, author, name string) string {
	return strings.TrimSpace(Owner(project, author) + " " + name)
}
