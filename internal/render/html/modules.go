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
func bundle(entry string) (string, error) {
	var script strings.Builder
	script.WriteString("'use strict';\n")
	seen := map[string]bool{}
	var add func(name string) error
	add = func(name string) error {
		if seen[name] {
			return nil
		}
		seen[name] = true
		text, err := concatenate([]string{name})
		if err != nil {
			return err
		}
		for _, statement := range importStatement.FindAllStringSubmatch(text, -1) {
			if err := add(path.Join(path.Dir(name), statement[1])); err != nil {
				return err
			}
		}
		script.WriteString(exportKeyword.ReplaceAllString(importStatement.ReplaceAllString(text, ""), ""))
		return nil
	}
	err := add(entry)
	return script.String(), err
}
