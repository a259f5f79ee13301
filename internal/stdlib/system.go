package stdlib

import (
	_ "embed" // for the rules
	"strings"
)

//go:embed system.sel
var systemRules string

// SystemSelector returns the selector that -system adds.
func SystemSelector() string {
	var text strings.Builder
	for line := range strings.Lines(systemRules) {
		text.WriteString(line)
		if rule := strings.TrimSpace(line); rule != "" && rule[0] != '#' && rule[0] != '!' {
			text.WriteString("\tsystem\n")
		}
	}
	return text.String()
}
