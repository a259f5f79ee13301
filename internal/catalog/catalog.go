// Package catalog lists the functions that have probes in a program, as a selector
// knows them. The rewriter puts the list in the program, which copies it to its log, so
// that a selector can be applied to a live process without its source.
package catalog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/instrument/instrument/internal/selectors"
)

// A Catalog numbers its functions from 1, package after package. Those numbers are their slots.
type Catalog struct{ Packages []Package }

// A Package is one with probes.
type Package struct {
	selectors.Package
	Functions []selectors.Function // without authors
}

// A line has a letter for each of these that holds, and then three names, all parted by tabs.
const (
	isPackage   = "P" // the names are its path and name; a function's are its receiver, name and literal
	isYours     = "y"
	isStandard  = "s"
	isPointer   = "*"
	isVariable  = "v"
	isGenerated = "g"
)

func letter(holds bool, letter string) string {
	if holds {
		return letter
	}
	return ""
}

// Encode returns the payload of a logformat.TagCatalog record.
func (c *Catalog) Encode() string {
	var out strings.Builder
	line := func(letters, a, b, c string) { out.WriteString(letters + "\t" + a + "\t" + b + "\t" + c + "\n") }
	for _, p := range c.Packages {
		line(isPackage+letter(p.Yours, isYours)+letter(p.Standard, isStandard), p.Path, p.Name, "")
		for _, f := range p.Functions {
			line(letter(f.Pointer, isPointer)+letter(f.Variable, isVariable)+letter(f.Generated, isGenerated), f.Receiver, f.Name, f.Literal)
		}
	}
	return out.String()
}

// Decode is the inverse of Encode. It allows for the zeros that pad a record.
func Decode(text string) (*Catalog, error) {
	c := &Catalog{}
	for line := range strings.Lines(strings.TrimRight(text, "\x00")) {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		has := func(letter string) bool { return strings.Contains(parts[0], letter) }
		switch {
		case len(parts) < 4 || len(c.Packages) == 0 && !has(isPackage):
			return nil, errors.New("the log's list of functions is damaged")
		case has(isPackage):
			c.Packages = append(c.Packages, Package{Package: selectors.Package{Path: parts[1], Name: parts[2], Yours: has(isYours), Standard: has(isStandard)}})
		default:
			last := &c.Packages[len(c.Packages)-1]
			last.Functions = append(last.Functions, selectors.Function{
				Receiver: parts[1], Name: parts[2], Literal: parts[3], Pointer: has(isPointer), Variable: has(isVariable), Generated: has(isGenerated),
			})
		}
	}
	return c, nil
}

// Slots returns the recorder's index: a line for each package, with its path and the slot
// before its first, and last the number of functions. Each line starts with the newline.
func (c *Catalog) Slots() string {
	var out strings.Builder
	count := 0
	for _, p := range c.Packages {
		fmt.Fprintf(&out, "\n%s %d", p.Path, count)
		count += len(p.Functions)
	}
	fmt.Fprintf(&out, "\n%d", count)
	return out.String()
}

// Len returns the number of functions.
func (c *Catalog) Len() (count int) {
	for _, p := range c.Packages {
		count += len(p.Functions)
	}
	return count
}

// Before returns the slot before each package's first, by import path.
func (c *Catalog) Before() map[string]int {
	before, count := map[string]int{}, 0
	for _, p := range c.Packages {
		before[p.Path] = count
		count += len(p.Functions)
	}
	return before
}

// Select applies a selector. It returns whether that takes each function, in the order
// of slots, and warnings about the rules that take none.
func (c *Catalog) Select(selector *selectors.Selector) (taken []bool, warnings selectors.Diagnostics) {
	var packages []selectors.Package
	for _, p := range c.Packages {
		packages = append(packages, p.Package)
	}
	for matcher := selector.Bind(packages); matcher != nil; matcher = matcher.Rebind() {
		taken = taken[:0]
		for _, p := range c.Packages {
			for _, f := range p.Functions {
				taken = append(taken, matcher.Decide(p.Package, f).Selected)
			}
		}
		warnings = matcher.RuleWarnings()
	}
	return taken, warnings
}
