package html

import (
	"path"
	"regexp"
	"strings"
)

// The scripts keep to these two forms of ES module syntax, and no two declare the same name.
var (
	importStatement = regexp.MustCompile(`(?m)^import \{[\w\s,]*\} from '([\w./]+)';\n`)
	exportKeyword   = regexp.MustCompile(`(?m)^export `)
)

// bundle joins a module and all that it imports into one script, in the order in
// which a browser would evaluate them. A page that makes no request cannot load modules.
func bundle(entry string) string {
	script, seen := []string{"'use strict';\n"}, map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		text := asset(name)
		for _, statement := range importStatement.FindAllStringSubmatch(text, -1) {
			add(path.Join(path.Dir(name), statement[1]))
		}
		script = append(script, exportKeyword.ReplaceAllString(importStatement.ReplaceAllString(text, ""), ""))
	}
	add(entry)
	return strings.Join(script, "")
}
