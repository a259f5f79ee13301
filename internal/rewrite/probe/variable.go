package probe

import (
	"fmt"
	"go/build/constraint"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/splice"
)

// Variable times the initialiser f by passing its value through a generic
// function. The expression stays where it is, so the order of initialisation
// does too. The file must be at Go 1.18 or later; see Lift.
func (u *Unit) Variable(file *splice.File, src []byte, f *scan.Func, site logformat.Descriptor) {
	u.tuples = append(u.tuples, f.Values)
	begin := u.Prefix.Code("(·Begin(") + u.site(site) + "), "
	before, after := u.Prefix.Code("·End")+begin, ")"
	switch {
	case f.Values > 1:
		before, after = fmt.Sprintf("%[1]sEnd%[2]d%[3]s%[1]sPack%[2]d(", u.Prefix, f.Values, begin), "))"
	case f.Type != (scan.Span{}):
		// An untyped expression, such as 1<<f(), takes its type from the variable.
		before = fmt.Sprintf("%sEnd[%s]%s", u.Prefix, src[f.Type.Start:f.Type.End], begin)
	}
	file.Add(splice.Insert(f.Body.Start, before), splice.Insert(f.Body.End, after))
}

// tupleHelpers returns what Variable calls for an expression with n values.
func tupleHelpers(n int) string {
	if n == 1 {
		return "func ·End[·T interface{}](w ·Word, v ·T) ·T { ·Leave(w); return v }\n"
	}
	each := func(format, separator string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, separator)
	}
	return fmt.Sprintf(`type ·Tuple%[1]d[%[2]s interface{}] struct{ %[3]s }
func ·Pack%[1]d[%[2]s interface{}](%[4]s) ·Tuple%[1]d[%[2]s] { return ·Tuple%[1]d[%[2]s]{%[5]s} }
func ·End%[1]d[%[2]s interface{}](w ·Word, t ·Tuple%[1]d[%[2]s]) (%[2]s) { ·Leave(w); return %[6]s }
`, n, each("·T%d", ", "), each("v%d ·T%[1]d", "; "), each("v%d ·T%[1]d", ", "), each("v%d", ", "), each("t.v%d", ", "))
}

// Lift lets a file of an old module use the syntax of Go 1.21, which changed the meaning of nothing older.
func Lift(file *splice.File, src []byte, scanned *scan.File) {
	if file.Head != "" {
		return
	}
	var condition constraint.Expr = &constraint.TagExpr{Tag: "go1.21"}
	for _, line := range scanned.Constraints {
		if own, err := constraint.Parse(string(src[line.Start:line.End])); err == nil {
			condition = &constraint.AndExpr{X: condition, Y: own}
		}
		file.Add(splice.Edit{Start: line.Start, End: line.End, Text: "//"})
	}
	file.Head = "//go:build " + condition.String() + "\n\n"
}
