package cli

import (
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/instrument/instrument/internal/nearest"
)

func (c *Command) help(w io.Writer, topics []string) error {
	if len(topics) == 0 || topics[0] == "help" {
		c.overview(w)
		return nil
	}
	verb := c.find(topics[0])
	if verb == nil {
		return c.unknownVerb(topics[0])
	}
	verb.help(w)
	return nil
}

func (c *Command) overview(w io.Writer) {
	fmt.Fprintf(w, "%s\n\nVerbs:\n", strings.TrimSpace(c.About))
	for _, verb := range c.Verbs {
		fmt.Fprintf(w, "  %-10s %s\n", verb.Name, verb.Summary)
	}
	fmt.Fprint(w, "\n\"instrument help VERB\" gives a verb's flags and examples.\n")
}

func (v *Verb) help(w io.Writer) {
	fmt.Fprintf(w, "Usage: %s\n\n%s.\n", strings.TrimSpace("instrument "+v.Name+" "+v.Args), v.Summary)
	if v.Details != "" {
		fmt.Fprintf(w, "\n%s\n", strings.Trim(v.Details, "\n"))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	heading := "\nFlags:\n"
	v.flags().VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		switch f.DefValue {
		case "", "0", "0s", "false":
		default:
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(table, "%s  -%s %s\t%s\n", heading, f.Name, value, usage)
		heading = ""
	})
	table.Flush()
	fmt.Fprintf(w, "\nExamples:\n  %s\n", strings.Join(v.Examples, "\n  "))
}

// Unknown returns the usage error for a word that is none of choices: it
// suggests the nearest, or lists them all.
func Unknown(what, word string, choices []string) error {
	if meant := Nearest(word, choices); meant != "" {
		return Usagef("unknown %s %q; did you mean %q?", what, word, meant)
	}
	return Usagef("unknown %s %q; choose from: %s", what, word, strings.Join(choices, ", "))
}

// Nearest returns the choice that word is a likely slip for, or "".
func Nearest(word string, choices []string) string {
	// A flag that is further from ours may be a later Go's, and is left to it.
	if names := nearest.Names(word, choices, min(len(word)/2, 2)); len(names) > 0 {
		return names[0]
	}
	return ""
}
