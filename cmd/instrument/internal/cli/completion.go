package cli

import (
	"embed"
	"flag"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/kballard/go-shellquote"
)

//go:embed completions
var completions embed.FS

// Shells returns those that WriteCompletion knows.
func Shells() []string { return []string{"bash", "zsh"} }

// Suggest gives the values that a shell offers for a flag, which must be defined already.
func Suggest(flags *flag.FlagSet, name string, values ...string) {
	f := flags.Lookup(name)
	f.Value = suggested{f.Value, values}
}

type suggested struct {
	flag.Value
	values []string
}

// A completedVerb is what the scripts' templates are given of a verb.
type completedVerb struct {
	Name, Summary string
	Words         []string
	FileFirst     bool
	Flags         []completedFlag
}

type completedFlag struct {
	Name, Usage string
	Value       string // what the usage calls it; empty for a switch
	Values      []string
	IsPath      bool
}

// WriteCompletion writes a script for one of Shells, from the verbs and their flags.
func (c *Command) WriteCompletion(w io.Writer, shell string) error {
	var verbs []completedVerb
	help := completedVerb{Name: "help", Summary: "Show a verb's flags and examples"}
	for _, verb := range c.Verbs {
		one := completedVerb{Name: verb.Name, Summary: verb.Summary, Words: verb.Words, FileFirst: verb.FileFirst}
		verb.flags().VisitAll(func(f *flag.Flag) {
			value, usage := flag.UnquoteUsage(f)
			suggestions, _ := f.Value.(suggested)
			one.Flags = append(one.Flags, completedFlag{f.Name, usage, value, suggestions.values, slices.Contains([]string{"file", "folder", "prefix"}, value)})
		})
		verbs, help.Words = append(verbs, one), append(help.Words, verb.Name)
	}
	script := template.New(shell).Funcs(template.FuncMap{
		"quote":  func(parts ...string) string { return shellquote.Join(strings.Join(parts, "")) },
		"words":  func(words []string) string { return strings.Join(words, " ") },
		"either": func(words []string) string { return strings.Join(words, "|") },
		// These end a description in a specification for _arguments.
		"described": strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`).Replace,
	})
	return template.Must(script.ParseFS(completions, "completions/"+shell)).Execute(w, append(verbs, help))
}
