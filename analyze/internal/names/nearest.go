package names

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns up to n of known, the most like name first. It compares name
// with each whole, and with its part after the last dot.
func Nearest(name string, known []string, n int) []string {
	name = strings.ToLower(name)
	distance := map[string]int{}
	var near []string
	for _, one := range known {
		if _, seen := distance[one]; seen || one == "" {
			continue
		}
		whole := strings.ToLower(one)
		last := whole[strings.LastIndexByte(whole, '.')+1:]
		distance[one] = min(levenshtein.ComputeDistance(name, whole), levenshtein.ComputeDistance(name, last))
		near = append(near, one)
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distance[a]-distance[b], strings.Compare(a, b)) })
	return near[:min(n, len(near))]
}
