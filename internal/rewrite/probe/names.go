// Package probe writes the code that goes into a user's package.
//
// That code trusts no name, since a package may redefine nil or bool. It imports
// only unsafe, since an import changes the order in which packages start; the
// recorder is reached through link names. And it holds no function literal,
// which would renumber the user's.
package probe

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/scan"
)

// A Prefix starts every name that is added to a package.
type Prefix string

// Usual is the prefix of any package that does not use it itself.
const Usual Prefix = "_probe"

// NewPrefix returns a prefix that is found in none of the sources.
func NewPrefix(sources []scan.Source) Prefix {
	prefix := Usual
	for n := 1; ; n++ {
		if !slices.ContainsFunc(sources, func(s scan.Source) bool { return bytes.Contains(s.Text, []byte(prefix)) }) {
			return prefix
		}
		prefix = Usual + Prefix(strconv.Itoa(n))
	}
}

// Code returns template with the prefix in the place of each "·".
func (p Prefix) Code(template string) string { return strings.ReplaceAll(template, "·", string(p)) }

// Result returns the name that the result at index has once its function's results are named.
func (p Prefix) Result(f *scan.Func, index int) string { return p.field(f.Results, index, "Result") }

func (p Prefix) field(fields []scan.Field, index int, role string) string {
	if name := fields[index].Name; name != "" && name != "_" {
		return name
	}
	return string(p) + role + strconv.Itoa(index+1)
}
