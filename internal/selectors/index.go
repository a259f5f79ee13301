package selectors

import "slices"

// gramLength is the length of the pieces of text that wildcards are filed under.
const gramLength = 4

// An index finds the few rules that can match a function, so that the cost of a
// decision does not grow with the selector.
type index struct {
	exact  map[string][]*Rule
	byGram map[string][]*Rule // each wildcard, under the rarest piece of the text that its matches must hold
	rest   []*Rule            // those with too little required text
}

func newIndex(rules []*Rule) index {
	x := index{exact: map[string][]*Rule{}, byGram: map[string][]*Rule{}}
	// A piece that few rules share is likely to be in few functions' names too.
	shared := map[string]int{}
	for _, rule := range rules {
		if !rule.pattern.exact() {
			eachGram(rule.pattern.required, func(gram string) { shared[gram]++ })
		}
	}
	for _, rule := range rules {
		if rule.Meaning != nil {
			x.rest = append(x.rest, rule)
			continue
		}
		if rule.pattern.exact() {
			x.exact[rule.pattern.head] = append(x.exact[rule.pattern.head], rule)
			continue
		}
		rarest := ""
		eachGram(rule.pattern.required, func(gram string) {
			if rarest == "" || shared[gram] < shared[rarest] {
				rarest = gram
			}
		})
		if rarest == "" {
			x.rest = append(x.rest, rule)
		} else {
			x.byGram[rarest] = append(x.byGram[rarest], rule)
		}
	}
	return x
}

func eachGram(texts []string, visit func(string)) {
	for _, text := range texts {
		for i := 0; i+gramLength <= len(text); i++ {
			visit(text[i : i+gramLength])
		}
	}
}

// candidates returns every rule that may match a target, some of them more than once.
func (x *index) candidates(t *target) []*Rule {
	rules := slices.Clone(x.rest)
	for _, s := range append([]subject{t.self}, t.outer...) {
		for _, spelling := range s.spellings {
			rules = append(rules, x.exact[spelling]...)
		}
		if len(x.byGram) > 0 {
			eachGram(s.longest, func(gram string) { rules = append(rules, x.byGram[gram]...) })
		}
	}
	return rules
}
