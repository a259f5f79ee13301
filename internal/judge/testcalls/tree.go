package testcalls

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/render/text"
)

// A node counts the calls of a function by one chain of callers, or a message. It keeps no
// order, since that of a map's keys and that of a pool's jobs differ from run to run.
type node struct {
	name     string
	count    int64
	parent   *node
	children map[string]*node
}

// enter counts a recursive call with the outer one, so that depth costs no lines.
func (n *node) enter(function string) *node {
	for outer := n; outer.parent != nil; outer = outer.parent {
		if outer.name == function {
			outer.count++
			return outer
		}
	}
	return n.add(function)
}

func (n *node) say(message string) { n.add("| " + strconv.Quote(message)) }

func (n *node) add(name string) *node {
	child := n.children[name]
	if child == nil {
		if child = (&node{name: name, parent: n}); n.children == nil {
			n.children = map[string]*node{}
		}
		n.children[name] = child
	}
	child.count++
	return child
}

func (n *node) write(out *strings.Builder, depth int) {
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		fmt.Fprintf(out, "%7d  %s%s\n", n.children[name].count, strings.Repeat("  ", depth), text.Escape(name))
		n.children[name].write(out, depth+1)
	}
}

// insideLiteral is what follows a function's name in that of a literal. It
// changes with the literals around it, and with what the compiler inlines.
var insideLiteral = regexp.MustCompile(`(\.(func|gowrap|deferwrap)|-range)\d+([.-].*)?$`)

func starterOf(origin *model.Origin) string {
	if origin == nil {
		return "an unknown function"
	}
	return insideLiteral.ReplaceAllString(names.Clean(cmp.Or(origin.AskedBy.Function, origin.Function)), "")
}
