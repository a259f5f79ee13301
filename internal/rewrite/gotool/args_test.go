package gotool

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseArgs(t *testing.T) {
	for line, want := range map[string]string{
		"build ./a -tags x,y ./b --race -o=out":   "[-tags=x,y -race -o=out] [./a ./b] [] []",
		"build -future=1 -run x":                  "[-future=1 -run=x] [] [] [-future -run]",
		"run . in.go -v out":                      "[-v] [.] [in.go out] []",
		"run a.go b.go word c.go":                 "[] [a.go b.go] [word c.go] []",
		"test -run X ./a -test.count 2 ./b":       "[-run=X -test.count=2] [./a ./b] [] []",
		"test ./a -golden dir/x -v":               "[-v] [./a] [-golden dir/x] [-golden]",
		"test -update ./...":                      "[] [./...] [-update] [-update]",
		"test -args -v ./a":                       "[] [] [-args -v ./a] []",
		"test . -level 3 in.txt -v":               "[] [.] [-level 3 -args in.txt -v] [-level]",
		"test -level 3 -bench . -benchtime=1x -c": "[-bench=. -benchtime=1x -c] [] [-level 3] [-level]",
	} {
		words := strings.Fields(line)
		args := ParseArgs(words[0], words[1:])
		if args.Literal != nil {
			args.Program = append(append(args.Program, "-args"), args.Literal...)
		}
		if got := fmt.Sprint(args.Flags, args.Patterns, args.Program, args.Unknown); got != want {
			t.Errorf("%s:\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestTheCommandLineOverridesGOFLAGS(t *testing.T) {
	tool := Tool{Flags: ParseArgs("build", []string{"-trimpath=false"}).Flags}
	flags := tool.AllFlags(Env{GOFLAGS: `-trimpath '-overlay=my dir/o.json'  -race`})
	if overlay, _ := flags.Lookup("overlay"); overlay != "my dir/o.json" || flags.On("trimpath") || !flags.On("race") {
		t.Errorf("the flags are %q", flags)
	}
}
