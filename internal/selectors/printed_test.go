package selectors_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/selectors"
)

var libraries = []struct {
	pkg
	functions []function
}{
	{pkg{Path: "example.com/app", Name: "main", Yours: true}, []function{{Name: "main"}, {Name: "parse"}}},
	{pkg{Path: "example.com/app/store", Name: "store", Yours: true}, []function{{Name: "Open"}}},
	{pkg{Path: "example.org/lib/store", Name: "store"}, []function{
		{Name: "Open"}, {Name: "Parse"}, {Receiver: "DB", Pointer: true, Name: "Query"}, {Name: "Each"}, {Name: "Each", Literal: ".func1"},
	}},
	{pkg{Path: "github.com/redis/go-redis/v9", Name: "redis"}, []function{{Name: "Dial"}}},
	{pkg{Path: "gopkg.in/yaml.v3", Name: "yaml"}, []function{{Name: "Load"}}},
	{pkg{Path: "crypto/rand", Name: "rand", Standard: true}, []function{{Name: "Int"}}},
	{pkg{Path: "math/rand", Name: "rand", Standard: true}, []function{{Name: "Int"}}},
	{pkg{Path: "net/http", Name: "http", Standard: true}, []function{{Name: "Get"}, {Receiver: "Client", Pointer: true, Name: "Do"}}},
	{pkg{Path: "internal/sync", Name: "sync", Standard: true}, []function{{Receiver: "Mutex", Pointer: true, Name: "lockSlow"}}},
}

// takeFromLibraries decides in as many rounds as the matcher asks for.
func takeFromLibraries(t *testing.T, sources ...selectors.Source) (taken, warnings string) {
	selector, err := selectors.Parse(sources...)
	if err != nil {
		t.Fatal(err)
	}
	var packages []pkg
	for _, p := range libraries {
		packages = append(packages, p.pkg)
	}
	for m := selector.Bind(packages); m != nil; m = m.Rebind() {
		var names []string
		for _, p := range libraries {
			for _, f := range p.functions {
				if m.Reaches(p.pkg) && m.Decide(p.pkg, f).Selected {
					names = append(names, f.FullName(p.pkg))
				}
			}
		}
		slices.Sort(names)
		taken, warnings = strings.Join(names, " "), m.Warnings().Error()
	}
	return taken, warnings
}

func TestPrintedNames(t *testing.T) {
	const query, dial, load = "example.org/lib/store.(*DB).Query", "github.com/redis/go-redis/v9.Dial", "gopkg.in/yaml.v3.Load"
	for text, want := range map[string]string{
		"store.(*DB).Query": query, "lib/store.DB.Query": query, "org/lib/store.(*DB[...]).Query": query, "DB.Query": query, "Query": query,
		"store.(*DB).Query (db.go:16)": query, "store.(*DB).Query [throttled: off]": query,
		"go-redis/v9.Dial": dial, "v9.Dial": dial, "redis.Dial": dial,
		"yaml.v3.Load": load, "yaml%2ev3.Load": load, "v3.Load": load, "yaml.Load": load,
		"http.Get": "net/http.Get", "(*Client).Do": "net/http.(*Client).Do", "rand.Int": "crypto/rand.Int math/rand.Int",
		"com/app/store.Open": "example.com/app/store.Open", "lib/store.Open": "example.org/lib/store.Open",

		"store.Each.func1":                           "example.org/lib/store.Each.func1",
		"store.Parse.Each.func3":                     "example.org/lib/store.Each.func1",
		"main.main.Each[...].func2":                  "example.org/lib/store.Each.func1",
		"store.Each\n closures":                      "example.org/lib/store.Each example.org/lib/store.Each.func1",
		"main\nhttp.Get\nrand.Int\n!crypto/rand.Int": "main.main math/rand.Int net/http.Get",

		// A live process has a probe only in the function that is reported under this name.
		"sync.(*Mutex).Lock": "internal/sync.(*Mutex).lockSlow",

		// What means a function of the user's takes no other.
		"store.Open": "example.com/app/store.Open", "Open": "example.com/app/store.Open", "store.*": "example.com/app/store.Open",
	} {
		if got, warnings := takeFromLibraries(t, selectors.Source{Name: "a.sel", Text: text}); got != want || warnings != "" {
			t.Errorf("%q takes %q, want %q; warnings: %s", text, got, want, warnings)
		}
	}
}

func TestNamesThatReachNoLibrary(t *testing.T) {
	for text, want := range map[string]string{
		"main\nQuery":       "Query matches nothing",
		"main\nhttp.G*":     "did you mean net/http.G*?",
		"main\nredis.*":     "did you mean github.com/redis/go-redis/v9.*?",
		"main\n/Query/":     "matches nothing",
		"main\nhttp/...":    "did you mean net/http/...?",
		"main\nhttp.Gett":   "did you mean net/http.Get?",
		"main\nhttp.Absent": "http.Absent matches nothing$",
		"Parse":             "did you mean main.parse?",
		"Get":               "Get matches nothing",
	} {
		got, warnings := takeFromLibraries(t, selectors.Source{Name: "a.sel", Text: text})
		if strings.TrimPrefix(got, "main.main") != "" || !strings.Contains(warnings+"$", want) {
			t.Errorf("%q takes %q and warns %q, want the warning %q", text, got, warnings, want)
		}
	}
}

func TestPrintedNamesDropSystemFunctions(t *testing.T) {
	system := selectors.Source{Name: "system", Text: "net/http.Get\ninternal/sync.(*Mutex).lockSlow\n", BuiltIn: true}
	for text, want := range map[string]string{
		"!http.Get":           "internal/sync.(*Mutex).lockSlow",
		"!sync.(*Mutex).Lock": "net/http.Get",
		"!Get":                "internal/sync.(*Mutex).lockSlow net/http.Get",
	} {
		if got, _ := takeFromLibraries(t, system, selectors.Source{Name: "a.sel", Text: text}); got != want {
			t.Errorf("%q leaves %q, want %q", text, got, want)
		}
	}
}
