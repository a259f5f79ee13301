package session

import (
	"os"
	"path/filepath"
	"slices"
)

// A Recipe is what was typed to make a run, most of which its logs do not hold.
type Recipe struct {
	Verb      string
	Dir       string   // the working directory, after -C
	Build     []string // packages, and flags of the build other than those below
	Selectors []string // absolute paths
	System    bool
	Args      []string // what followed "--"
}

// RecipeOf returns how a log was made, if it is of the last run in the working directory's project.
func RecipeOf(log string) (Recipe, bool) {
	record, _ := readLastRecord()
	path, err := filepath.Abs(log)
	return record.Recipe, err == nil && record.Recipe.Verb != "" && slices.Contains(record.Logs, path)
}

// followUps is the folder, beside the logs of a run without -log, for runs that must not remove those.
const followUps = "next"

// PrefixThatKeeps returns a value for -log if a run without one would remove this log, and
// else "". The logs with that prefix go when this one does.
func PrefixThatKeeps(log string) string {
	dir, err := filepath.Abs(filepath.Dir(log))
	if filepath.Base(dir) == followUps {
		dir = filepath.Dir(dir)
	}
	if _, lockErr := os.Stat(dir + ".lock"); err != nil || lockErr != nil || filepath.Base(filepath.Dir(dir)) != "logs" {
		return ""
	}
	return filepath.Join(dir, followUps, "run")
}
