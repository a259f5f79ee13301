package html

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A module may import from its own layer and from earlier ones.
var layers = []string{"base", "data", "state", "painters", "panels", "entry"}

var (
	anyImport   = regexp.MustCompile(`(?m)^(?:import|/\*\* @import) [^']*'([^']+)'`)
	declaration = regexp.MustCompile(`(?m)^(?:export )?(?:async )?(?:const|let|function|class) (\w+)`)
)

// faultsOf takes the text of modules by their path. Imports of types count too.
func faultsOf(modules map[string]string) (faults []string) {
	layerOf := func(name string) int { return slices.Index(layers, path.Dir(name)) }
	visited, declaredIn := map[string]bool{}, map[string]string{}
	var visit func(name string, importers []string)
	visit = func(name string, importers []string) {
		if at := slices.Index(importers, name); at >= 0 {
			faults = append(faults, fmt.Sprintf("a circle: %s > %s", strings.Join(importers[at:], " > "), name))
		}
		if visited[name] {
			return
		}
		if visited[name] = true; layerOf(name) < 0 {
			faults = append(faults, name+" is in no layer")
		}
		for _, match := range declaration.FindAllStringSubmatch(modules[name], -1) {
			if other := declaredIn[match[1]]; other != "" {
				faults = append(faults, fmt.Sprintf("%s and %s both declare %s", other, name, match[1]))
			}
			declaredIn[match[1]] = name
		}
		for _, match := range anyImport.FindAllStringSubmatch(modules[name], -1) {
			imported := path.Join(path.Dir(name), match[1])
			if layerOf(imported) > layerOf(name) {
				faults = append(faults, fmt.Sprintf("%s imports %s, from a higher layer", name, imported))
			}
			visit(imported, append(importers, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		visit(name, nil)
	}
	return faults
}

func TestScriptsKeepToTheirLayers(t *testing.T) {
	modules := map[string]string{}
	err := fs.WalkDir(assets, "assets", func(name string, _ fs.DirEntry, err error) error {
		if name = strings.TrimPrefix(name, "assets/"); err == nil && path.Ext(name) == ".js" {
			modules[name] = asset(name)
		}
		return err
	})
	if err != nil || len(modules) == 0 {
		t.Fatalf("found %d modules: %v", len(modules), err)
	}
	for _, fault := range faultsOf(modules) {
		t.Error(fault)
	}

	modules["data/model.js"] += "import {\n  view,\n} from '../state/view.js';\n"
	modules["base/order.js"] += "import {formatCount} from './text.js';\nconst plural = 1;\n"
	modules["base/text.js"] += "import {clamp} from './order.js';\n"
	modules["stray.js"] = ""
	got := strings.Join(faultsOf(modules), "\n")
	for _, want := range []string{"data/model.js imports state/view.js", "base/order.js > base/text.js > base/order.js", "both declare plural", "stray.js is in no layer"} {
		if !strings.Contains(got, want) {
			t.Errorf("of modules that were spoiled, the check does not say %q:\n%s", want, got)
		}
	}
}
