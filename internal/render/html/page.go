// Package html writes a report as one page that works offline: a timeline, a
// flame graph, the function table, and a tab for every other view that applies.
// A [Viewer] serves the same page for logs of any size. It also writes pages of tables alone, such as a comparison.
package html

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/instrument/instrument/internal/table"
)

//go:embed assets
var assets embed.FS

// These are made once, since a viewer that follows a process writes its page twice a second.
var (
	layout = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(assets, "assets/*.html")) })

	documentScript = sync.OnceValue(func() string { return bundle("entry/document.js") })
	offlineScript  = sync.OnceValue(func() string { return bundle("entry/offline.js") })
	servedScript   = sync.OnceValue(func() string { return bundle("entry/served.js") })
)

// A page is what the template shows.
type page struct {
	Title      string
	Facts      []fact
	Alerts     []alert
	Notes      []string
	Limits     []string // sentences that say what the timeline leaves out
	FlameLimit string   // and the flame graph
	Tabs       []tab
	Start      string // the ID of the tab to show first

	Model    *pageModel // nil on a page of tables alone
	Timeline bool
	Served   bool          // its script asks a Viewer for the timeline
	Events   template.HTML // the element that holds the timeline

	Style      template.CSS
	Script     template.JS
	ScriptHash string
}

// An alert is a warning, or a gate's verdict.
type alert struct{ Label, Text string }

type fact struct{ Label, Value string }

// A tab holds tables, unless it is one that the script draws.
type tab struct {
	ID, Name string
	Sections []section
}

// WriteDocument writes a page that shows the sections of doc one after another.
// It can be read with scripts turned off.
func WriteDocument(w io.Writer, doc *table.Document) error {
	p := newPage(doc)
	p.Tabs, p.Start = []tab{{ID: "tables", Sections: newSections(doc.Sections, 0)}}, "tables"
	return p.write(w, documentScript())
}

func newPage(doc *table.Document) *page {
	p := &page{Title: printable(doc.Title), Notes: printables(doc.Notes)}
	labels := map[table.Outcome]string{table.Passed: "PASS", table.Undecided: "Warning", table.Failed: "FAIL"}
	for _, verdict := range doc.Verdicts {
		p.Alerts = append(p.Alerts, alert{labels[verdict.Outcome], printable(verdict.Text)})
	}
	for _, warning := range printables(doc.Warnings) {
		p.Alerts = append(p.Alerts, alert{"Warning", warning})
	}
	for _, f := range doc.Facts {
		if f.Value.Valid {
			p.Facts = append(p.Facts, fact{printable(f.Label), printable(f.Kind.Format(f.Value))})
		}
	}
	return p
}

func (p *page) write(w io.Writer, script string) error {
	style := asset("page.css") + asset("tables.css")
	if p.Model != nil {
		style += asset("report.css")
	}
	// The page's content policy admits this one script, and no request but to its own server.
	hash := sha256.Sum256([]byte(script))
	p.Style, p.Script, p.ScriptHash = template.CSS(style), template.JS(script), base64.StdEncoding.EncodeToString(hash[:])

	out := bufio.NewWriter(w)
	if err := layout().ExecuteTemplate(out, "page.html", p); err != nil {
		return err
	}
	return out.Flush()
}

// asset returns an embedded file. Only a mistake in this package can name one that is missing.
func asset(name string) string {
	text, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err)
	}
	// A browser hashes the script after dropping the carriage returns of a Windows checkout.
	return strings.ReplaceAll(string(text), "\r", "")
}
