package testcalls

import (
	"maps"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/render/text"
)

// heading starts the line that names a test or subtest.
const heading = "== "

// Golden returns the text for the test, or "" if it called no selected function. A subtest that was
// skipped, or that a flag kept from running, has the section that it has in stored, an earlier result.
func (t *Test) Golden(stored string) string {
	sections := map[string]string{}
	for name, part := range t.parts {
		if !part.skipped {
			sections[text.Escape(name)] = part.text()
		}
	}
	for name, body := range sectionsOf(stored) {
		if now, ran := sections[name]; !ran && t.mayLack(name) || now == "" && t.short {
			sections[name] = body
		}
	}
	var all []string
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		if sections[name] != "" {
			all = append(all, heading+name+"\n"+sections[name])
		}
	}
	return strings.Join(all, "\n")
}

// mayLack reports whether there is an innocent reason why a subtest did not run to its end.
func (t *Test) mayLack(name string) bool {
	for outer, part := range t.parts {
		if part.skipped && strings.HasPrefix(name+"/", text.Escape(outer)+"/") {
			return true
		}
	}
	return t.filtered && strings.HasPrefix(name, t.Name+"/")
}

// Skipped reports whether the test skipped itself.
func (t *Test) Skipped() bool { return t.parts[t.Name] != nil && t.parts[t.Name].skipped }

// IsGolden reports whether a text has the form that Golden gives.
func IsGolden(stored string) bool {
	for name := range sectionsOf(stored) {
		if strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "Fuzz") {
			return true
		}
	}
	return false
}

func (p *part) text() string {
	var out strings.Builder
	for _, starter := range slices.Sorted(maps.Keys(p.trees)) {
		if len(p.trees[starter].children) == 0 {
			continue
		}
		if starter != "" {
			out.WriteString("goroutines started by " + text.Escape(starter) + "\n")
		}
		p.trees[starter].write(&out, 0)
	}
	return out.String()
}

func sectionsOf(stored string) map[string]string {
	sections := map[string]string{}
	for _, section := range strings.Split("\n"+stored, "\n"+heading)[1:] {
		name, body, _ := strings.Cut(section, "\n")
		sections[name] = strings.TrimRight(body, "\n") + "\n"
	}
	return sections
}
