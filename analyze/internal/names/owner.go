package names

// Owner spells an owner for people: "project (author)", or the project alone if there is no author.
func Owner(project, author string) string {
	if author == "" {
		return project
	}
	return project + " (" + author + ")"
}
