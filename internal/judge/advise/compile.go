package advise

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// maxMistakes bounds the work on a file that is not Starlark at all.
const maxMistakes = 20

// definitionStart matches the first line of a top-level function or variable.
var definitionStart = regexp.MustCompile(`^(def\s|\w+\s*=[^=])`)

// compile leaves out each definition that has a mistake, so that the file's
// other rules still run. The program is nil if nothing can be saved.
func compile(source Source, names starlark.StringDict) (*starlark.Program, []string) {
	c := compiler{name: source.Name, lines: strings.Split(source.Text, "\n")}
	// The parser would take a NUL for the end of the file, and drop the rest in silence.
	for i, line := range c.lines {
		if column := strings.IndexByte(line, 0); column >= 0 {
			return nil, []string{fmt.Sprintf("%s:%d:%d: a NUL byte: this is not a text file", c.name, i+1, column+1)}
		}
	}
	file, err := c.parse(0, len(c.lines))
	if err != nil {
		for start := 0; start < len(c.lines) && len(c.mistakes) < maxMistakes; {
			from, to := c.definition(start)
			if _, err := c.parse(from, to); err != nil {
				c.syntaxMistake(err, to)
				clear(c.lines[from:to])
			}
			start = to
		}
		file, err = c.parse(0, len(c.lines))
	}
	for err == nil && len(c.mistakes) < maxMistakes {
		allowCallingCount(file)
		program, failure := starlark.FileProgram(file, names.Has)
		list, ok := errors.AsType[resolve.ErrorList](failure)
		if !ok {
			return program, c.mistakes
		}
		for _, mistake := range list {
			c.mistakes = append(c.mistakes, mistake.Error())
		}
		for _, mistake := range list {
			from, to := c.definition(min(int(mistake.Pos.Line), len(c.lines)) - 1)
			clear(c.lines[from:to])
		}
		file, err = c.parse(0, len(c.lines))
	}
	if len(c.mistakes) == 0 {
		c.mistakes = append(c.mistakes, err.Error())
	}
	return nil, c.mistakes
}

type compiler struct {
	name     string
	lines    []string
	mistakes []string
}

func (c *compiler) parse(from, to int) (*syntax.File, error) {
	options := syntax.FileOptions{While: true, Set: true, TopLevelControl: true, GlobalReassign: true}
	text := []byte(strings.Join(c.lines[from:to], "\n") + "\n")
	return options.Parse(c.name, syntax.FilePortion{Content: text, FirstLine: int32(from + 1), FirstCol: 1}, 0)
}

// definition returns the lines of the top-level definition around a line.
func (c *compiler) definition(line int) (from, to int) {
	for from = line; from > 0 && !definitionStart.MatchString(c.lines[from]); from-- {
	}
	for to = line + 1; to < len(c.lines) && !definitionStart.MatchString(c.lines[to]); to++ {
	}
	return from, to
}

// syntaxMistake records the error in a definition that ends before line index end.
func (c *compiler) syntaxMistake(err error, end int) {
	mistake, ok := errors.AsType[syntax.Error](err)
	if !ok {
		c.mistakes = append(c.mistakes, fmt.Sprintf("%s:%d:1: %v", c.name, end, err))
		return
	}
	// The parser blames the start of the next line for what a line lacks at its end.
	if line := min(int(mistake.Pos.Line)-1, end); line == end || mistake.Pos.Col == 1 && strings.HasPrefix(mistake.Msg, "got newline") {
		for line--; line > 0 && strings.TrimSpace(c.lines[line]) == ""; line-- {
		}
		line = max(line, 0)
		mistake.Pos.Line, mistake.Pos.Col = int32(line+1), int32(len([]rune(c.lines[line]))+1)
	}
	if strings.ContainsAny(c.lines[mistake.Pos.Line-1], "“”„‘’") {
		mistake.Msg += `; the line has a curly quote, as word processors type them: use a straight "`
	}
	c.mistakes = append(c.mistakes, mistake.Error())
}

// allowCallingCount makes run.dataset_count() mean the same as run.dataset_count,
// which looks like the methods beside it but has to be a real int.
func allowCallingCount(file *syntax.File) {
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) == 0 {
			if dot, ok := call.Fn.(*syntax.DotExpr); ok && dot.Name.Name == "dataset_count" {
				call.Fn, call.Args = &syntax.Ident{NamePos: dot.NamePos, Name: "int"}, []syntax.Expr{dot}
			}
		}
		return true
	})
}
