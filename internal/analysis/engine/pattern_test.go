package engine_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
)

func TestPatternsArePerlStyle(t *testing.T) {
	site := &model.Site{Project: "chart", Name: "chart.(*Axis).Scale"}
	for text, want := range map[string]bool{
		"":                               true,
		"# only a comment\n\n":           true,
		`^chart \(\) chart\.`:            true,
		"nothing\n\t Scale$ \t\r\n":      true,
		`Scale\ `:                        false,
		`^(?!chart)`:                     false,
		`(?<=Axis\)\.)Scale`:             true,
		`^(\w+) .* \1\.`:                 true,
		`(?i)AXIS`:                       true,
		`\Qchart.(*Axis)\E\.[[:upper:]]`: true,
		`Sca\w++e`:                       false,
	} {
		filter := calls.Filter{Include: must(calls.ParsePatterns("in.txt", text))}
		if got := must(filter.Keeps(site)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestEveryMistakeInAFilterFileIsPlaced(t *testing.T) {
	_, err := calls.ParsePatterns("in.txt", "fine\n  (open\n*.String\n"+strings.Repeat("x", calls.MaxPatternLength+1))
	expect(t, fmt.Sprint(err), `^in.txt:2:3: bad regular expression: missing closing \)`, `^in.txt:3:1: .*\.\* for any text`, `^in.txt:4:1: .*limit of 65536 bytes`)
}

func TestRunawayPatternIsStopped(t *testing.T) {
	filter := calls.Filter{Exclude: must(calls.ParsePatterns("ex.txt", "\n"+`(a|aa)+\1(?=b|c)$`))}
	_, err := filter.Keeps(&model.Site{Name: strings.Repeat("a", 200) + "d"})
	expect(t, fmt.Sprint(err), `^ex.txt:2:1: .* limit of 1s`)
}

func FuzzParsePatterns(f *testing.F) {
	for _, seed := range []string{"chart\\.\n# no\n", `(?<!a)b{2,3}?|\Qx(\E`, "[[:alpha:]\\", "(?(1)a|b)\r\n\xff", `(?P<n>a)\k<n>`, `(a{9999}){9999}`} {
		f.Add(seed, "chart.(*Axis).Scale")
	}
	placed := regexp.MustCompile(`^f:\d+:\d+: `)
	f.Fuzz(func(t *testing.T, text, name string) {
		patterns, err := calls.ParsePatterns("f", text)
		if err == nil {
			_, err = (&calls.Filter{Exclude: patterns}).Keeps(&model.Site{Name: name})
		}
		if err != nil && !placed.MatchString(err.Error()) {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
