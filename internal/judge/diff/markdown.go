package diff

import (
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"github.com/instrument/instrument/internal/table"
)

const (
	// maxComment is in bytes. GitHub takes 65,536 characters, and a script may add some of its own.
	maxComment = 60_000
	// maxText is in characters. It keeps one enormous name from taking all the room.
	maxText = 500
)

// WriteMarkdown writes the comparison as a comment for a pull request, verdict first.
// It fits in a comment on GitHub, says what it left out to do so, and mentions no one.
func (c *Comparison) WriteMarkdown(w io.Writer, layout Layout) error {
	d := c.Document(layout)
	d.Verdicts = c.Verdicts()
	// No line is shorter than ten bytes.
	most := sort.Search(maxComment/10, func(n int) bool { return len(comment(d, n+1)) > maxComment })
	_, err := io.WriteString(w, comment(d, most))
	return err
}

// comment shows the first items of each list and table, up to most.
func comment(d *table.Document, most int) string {
	var out strings.Builder
	list := func(noun string, items []string, spell func(string) string) {
		for _, item := range items[:min(most, len(items))] {
			fmt.Fprintf(&out, "- %s\n", spell(item))
		}
		if len(items) > most {
			fmt.Fprintf(&out, "- **%s**\n", leftOut(len(items)-most, noun))
		}
	}
	fmt.Fprintf(&out, "### %s\n\n", escapeMarkdown(d.Title))
	if d.Lead != "" {
		fmt.Fprintf(&out, "%s\n\n", escapeMarkdown(d.Lead))
	}
	verdicts := map[bool][]string{}
	for _, v := range d.Verdicts {
		verdicts[v.Outcome == table.Failed] = append(verdicts[v.Outcome == table.Failed], v.String())
	}
	bold := func(line string) string { return "**" + codeSpan(line) + "**" }
	list("failure", verdicts[true], bold)
	list("doubt", verdicts[false], bold)
	for _, fact := range d.Facts {
		fmt.Fprintf(&out, "- %s: %s\n", fact.Label, escapeMarkdown(fact.Value.Text))
	}
	list("warning", d.Warnings, func(warning string) string { return "**Warning:** " + escapeMarkdown(warning) })
	list("note", d.Notes, escapeMarkdown)
	for _, t := range d.Sections[0].Tables {
		if t.Len() > 0 {
			writeMarkdownRows(&out, t, most)
		}
		for _, note := range t.Notes {
			fmt.Fprintf(&out, "\n%s\n", escapeMarkdown(note))
		}
	}
	return out.String()
}

func leftOut(n int, noun string) string {
	return table.Plural(n, "more "+noun) + " did not fit in a comment; the other formats have them all."
}

func writeMarkdownRows(out *strings.Builder, t *table.Table, most int) {
	line := func(cell func(int, table.Column) string) {
		for i, column := range t.Columns {
			fmt.Fprintf(out, "| %s ", cell(i, column))
		}
		out.WriteString("|\n")
	}
	fmt.Fprintf(out, "\n#### %s\n\n", t.Title)
	line(func(_ int, column table.Column) string { return column.Name })
	line(func(_ int, column table.Column) string {
		if column.Kind.Numeric() {
			return "--:"
		}
		return ":--"
	})
	for r := range min(t.Len(), most) {
		line(func(i int, column table.Column) string {
			text := column.Kind.Format(t.Row(r).Cells[i])
			// As code, an author such as @team is not notified of every comparison.
			if column.Name == "name" || column.Name == "owner" {
				return strings.ReplaceAll(codeSpan(text), "|", `\|`)
			}
			return escapeMarkdown(text)
		})
	}
	if t.Len() > most {
		fmt.Fprintf(out, "\n%s\n", leftOut(t.Len()-most, "row"))
	}
}

func codeSpan(text string) string {
	text = table.Clip(text, maxText)
	fence, padding := "`", ""
	for strings.Contains(text, fence) {
		fence, padding = fence+"`", " "
	}
	return fence + padding + escapeEach(text, "") + padding + fence
}

// escapeMarkdown sets as code each word that GitHub could take for a person, a team or an
// issue. It looks for those after reading the Markdown, so a backslash would not stop it.
func escapeMarkdown(text string) string {
	words := strings.Split(table.Clip(text, maxText), " ")
	for i, word := range words {
		if strings.ContainsAny(word, "@#") {
			words[i] = codeSpan(word)
		} else {
			words[i] = escapeEach(word, "\\`*_[]<|&~$")
		}
	}
	return strings.Join(words, " ")
}

// escapeEach spells out control characters, and puts a backslash before the special ones.
func escapeEach(text, special string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case !unicode.IsGraphic(r):
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		case strings.ContainsRune(special, r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
