package selectors_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/selectors"
)

func parse(t testing.TB, texts ...string) *selectors.Selector {
	t.Helper()
	var sources []selectors.Source
	for i, text := range texts {
		sources = append(sources, selectors.Source{Name: fmt.Sprintf("%c.sel", 'a'+i), Text: text})
	}
	s, err := selectors.Parse(sources...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var mistakes = []struct{ text, want string }{
	{"[chart", "1:7: the header lacks its closing ]"},
	{"[chart me #1b9e77]", "1:11: the header lacks its closing ]; a colour goes on the next line"},
	{"[]", "1:1: the header names no project"},
	{"[chart Jane Doe]", "1:13: a header is [project author]"},
	{"[chart] f", `1:9: unexpected "f" after the header`},
	{"[chart “Jane Doe”]", "1:8: “ is a curly quote"},
	{`[chart "a\x1b"]`, "1:8: the name \"a\\x1b\" holds a control character"},
	{"!", "1:1: ! needs a name"},
	{"f g", "1:3: a rule is one name"},
	{"f, g", "1:2: a rule is one name"},
	{`"f"`, "1:1: a name needs no quotes"},
	{"“f”", "1:1: “ is a curly quote"},
	{"f(n int)", "1:2: a name has no parameter list"},
	{"a.(*T.f", "1:3: this ( is not closed"},
	{"f[int", "1:2: this [ is not closed"},
	{"f%2", "1:2: unexpected '%'"},
	{"^Draw", "1:1: unexpected '^': the only wildcard is *"},
	{"chart.", "1:1: the name is incomplete"},
	{"chart...", "1:6: ... can only end an import path"},
	{"./chart/...", `1:1: a rule names packages by import path, not by folder: write "chart/..."`},
	{"// note", "1:1: a comment starts with #"},
	{"/Draw", "1:1: a regular expression ends with a /"},
	{"/draw/i", "1:1: a regular expression ends with a /"},
	{"! /ab[z-a]/", "1:7: bad regular expression: invalid character class range"},
	{"/a(?!b)/", "1:3: a rule's regular expression cannot look around"},
	{"f\n  closure", `2:3: unknown option "closure": did you mean closures?`},
	{"f\n  Args", `2:3: unknown option "Args": options are in lower case`},
	{"f\n\tchart.Render", `2:2: unknown option "chart.Render": the options are enter, `},
	{"f\n  args closures", "2:8: args takes nothing after it"},
	{"f\nenter \"x\"", "2:1: enter is an option: put it below a rule"},
	{"color #1b9e77", "1:1: color is an option"},
	{"!f\n  args", "2:3: args has no effect below an exclusion"},
	{"f\n  slow", "2:7: slow takes a time above zero"},
	{"f\n  slow 50", "2:8: slow takes a time above zero"},
	{"f\n  slow 1 50ms", "2:8: slow takes a time above zero"},
	{"f\n  slow -1s", "2:8: slow takes a time above zero"},
	{"f\n  color #12", "2:9: a colour is #rrggbb"},
	{"f\n  color red blue", `2:13: unexpected "blue" after the colour`},
	{"f\n  enter", "2:8: enter needs a format in double quotes"},
	{"f\n  enter 'x'", "2:9: enter needs a format in double quotes"},
	{"f\n  enter “x”", "2:9: “ is a curly quote"},
	{"f\n  enter \"x”, n", "2:11: ” is a curly quote"},
	{"f\n  enter \"%s\", m[“k”]", "2:17: “ is a curly quote"},
	{"f\n  enter \"x", "2:9: the string lacks its closing quote"},
	{"f\n  enter \"\\d\"", "2:9: the string has an escape that Go does not know"},
	{"f\n  enter \"%d\" n", "2:14: a comma must follow the format"},
	{"f\n  enter \"%d\", n,", "2:17: an expression must follow the comma"},
	{"f\n  enter \"%d\", n // why", "2:17: a comment starts with #"},
	{"f\n  exit \"%d\", len($12) + )", `2:25: syntax error in "len($12) + )"`},
	{"f\n  enter \"%d\", $1", "2:15: $1 is a result, which only an exit message can use"},
	{"f\n  exit \"%d\", $0", "2:14: results are $1, $2"},
	{"f\n  exit \"%d\", $err", "2:14: results are $1, $2"},
	{"f\n  before \"x\"", "2:10: before needs the name of a called function"},
	{"f\x00", "1:1: this is a binary file"},
	{strings.Repeat("f", 16<<10+1), "1:1: the line has 16385 bytes, and the limit is 16384"},
}

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		_, err := selectors.Parse(selectors.Source{Name: "a.sel", Text: c.text})
		if err == nil || !strings.HasPrefix(err.Error(), "a.sel:"+c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40q\n got: %v\nwant: a.sel:%s", c.text, err, c.want)
		}
	}
}

func TestAllMistakesInOneGo(t *testing.T) {
	_, err := selectors.Parse(
		selectors.Source{Name: "a.sel", Text: "[x\nf g\n  args\n  arg\nfine\n"},
		selectors.Source{Name: "b.sel", Text: "/(/\n"})
	list, _ := errors.AsType[selectors.Diagnostics](err)
	var got []string
	for _, d := range list {
		got = append(got, d.Pos.String())
	}
	if want := []string{"a.sel:1:3", "a.sel:2:3", "a.sel:4:3", "b.sel:1:2"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMessage(t *testing.T) {
	s := parse(t, "f\n  exit \"a # %d %v\\n%c\", add($1, $12), m[\"$1,#\"], '#'  # why\n")
	m := s.Rules[0].Messages[0]
	var got []string
	for _, e := range m.Args {
		got = append(got, e.Pos.String()+" "+e.Expand(func(r selectors.Result) string { return fmt.Sprint("r", r.N, "@", r.Pos.Column) }))
	}
	want := []string{"a.sel:2:25 add(r1@29, r12@33)", `a.sel:2:39 m["$1,#"]`, "a.sel:2:50 '#'"}
	if m.Format != "a # %d %v\n%c" || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q with %q, want %q", m.Format, got, want)
	}
}

func TestLayoutDoesNotMatter(t *testing.T) {
	for _, text := range []string{
		"[p a]\nf\n args\ng",
		"[p a]\r\nf\r\n\targs\r\ng\r\n",
		"[p a]\rf\r\targs\rg\r",
		"\ufeff[ p\ta ] # owner\n    f#x \n\n# y\n\targs\t\n  g\u200b\n",
		"[\"p\" \"a\"]\nf\n\u00a0\u00a0args\ng",
	} {
		var got string
		for _, r := range parse(t, text).Rules {
			got += fmt.Sprintln(r.Project, r.Author, r.Text, r.Args)
		}
		if want := "p a f true\np a g false\n"; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range mistakes[:len(mistakes)-1] {
		f.Add(c.text)
	}
	f.Add("[p a]\n color red\nchart.(*Axis).S*\n exit \"%d\", $1\n before x.y `z`\n closures\n!/Str#ing/ # c\nnet/...\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := selectors.Parse(selectors.Source{Name: "a.sel", Text: text})
		list, _ := errors.AsType[selectors.Diagnostics](err)
		if err == nil {
			_, m := decideAll(t, s)
			list = m.Warnings()
		}
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
		for _, d := range list {
			if d.Pos.Line < 1 || d.Pos.Line > len(lines) || d.Pos.Column < 1 || d.Pos.Column > len(lines[d.Pos.Line-1])+1 {
				t.Errorf("not a place in the file: %v", d)
			}
		}
		selectors.ParseCodeOwners(text).Of("a/b/c.go")
	})
}
