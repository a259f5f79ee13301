package lists

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachOperationLeavesItsInputAlone(t *testing.T) {
	words := []string{"bb", "A", "", "a", "cc"}
	length := func(word string) int { return len(word) }
	counts := map[string]*int{}
	*At(counts, "a")++
	*At(counts, "a")++
	got := fmt.Sprintf("%q %v %d %q %q %d %q", Where(words, func(word string) bool { return len(word) == 1 }), Map(words, length), Sum(words, length),
		Distinct(words, strings.ToLower), Groups(words, length), *counts["a"], words)
	if want := `["A" "a"] [2 1 0 1 2] 6 ["a" "bb" "cc"] [["bb" "cc"] ["A" "a"] [""]] 2 ["bb" "A" "" "a" "cc"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if Map(nil, length) != nil {
		t.Error("no items gave a list, which JSON would tell from none")
	}
}

func TestAddOnceStopsAtItsLimit(t *testing.T) {
	var list []int
	for _, n := range []int{1, 1, 2, 3} {
		list = AddOnce(list, n, 2)
	}
	if fmt.Sprint(list) != "[1 2]" {
		t.Errorf("got %v", list)
	}
}
