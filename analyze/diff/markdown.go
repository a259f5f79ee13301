package diff

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/instrument/instrument/analyze/table"
)

// WriteMarkdown writes the comparison as a comment for a pull request, verdict first.
func (c *Comparison) WriteMarkdown(w io.Writer, layout Layout) error {
	var out strings.Builder
	d := c.Document(layout)
	fmt.Fprintf(&out, "### %s\n\n", escapeMarkdown(d.Title))
	for _, line := range c.Verdict() {
		fmt.Fprintf(&out, "- **%s**\n", codeSpan(line))
	}
	for _, fact := range d.Facts {
		fmt.Fprintf(&out, "- %s: %s\n", fact.Label, escapeMarkdown(fact.Value.Text))
	}
	for _, warning := range d.Warnings {
		fmt.Fprintf(&out, "- **Warning:** %s\n", escapeMarkdown(warning))
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&out, "- %s\n", escapeMarkdown(note))
	}
	for _, t := range d.Sections[0].Tables {
		writeMarkdownTable(&out, t)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func writeMarkdownTable(out *strings.Builder, t *table.Table) {
	if t.Len() == 0 {
		return
	}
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
	for r := range t.Len() {
		line(func(i int, column table.Column) string {
			text := column.Kind.Format(t.Row(r).Cells[i])
			// As code, an author such as @team is not notified of every comparison.
			if column.Name == "name" || column.Name == "owner" {
				return strings.ReplaceAll(codeSpan(text), "|", `\|`)
			}
			return escapeMarkdown(text)
		})
	}
	for _, note := range t.Notes {
		fmt.Fprintf(out, "\n%s\n", escapeMarkdown(note))
	}
}

func codeSpan(text string) string {
	fence, padding := "`", ""
	for strings.Contains(text, fence) {
		fence, padding = fence+"`", " "
	}
	return fence + padding + escapeEach(text, "") + padding + fence
}

func escapeMarkdown(text string) string { return escapeEach(text, "\\`*_[]<|&~$#") }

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
