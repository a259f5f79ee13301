// Package nearest finds the names that a mistyped one may have meant.
package nearest

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Most is how many names are worth suggesting.
const Most = 3

// AnyDistance is the reach that takes the nearest names, however unlike they are.
const AnyDistance = math.MaxInt

// Slip returns the reach of a slip of the fingers in word.
func Slip(word string) int { return min(3, (len(word)+2)/3) }

// Names returns up to Most of known that are within reach of word, nearest first.
// Letter case counts for nothing, and an unfinished name for one edit. A name
// also goes by its part after the last dot, as a function does without its package.
func Names(word string, known []string, reach int) []string {
	word = strings.ToLower(word)
	distances := map[string]int{}
	for _, name := range known {
		if _, seen := distances[name]; seen || name == "" {
			continue
		}
		whole := strings.ToLower(name)
		distance := min(Distance(word, whole, reach), Distance(word, whole[strings.LastIndexByte(whole, '.')+1:], reach))
		if len(word) > 3 && strings.HasPrefix(whole, word) {
			distance = min(distance, 1)
		}
		if distance <= reach {
			distances[name] = distance
		}
	}
	return Rank(distances)
}

// Distance counts the edits between two words. Beyond reach, it says only that they are further.
func Distance(a, b string, reach int) int {
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > reach {
		return gap
	}
	return levenshtein.ComputeDistance(a, b)
}

// Rank returns up to Most of the names, by distance and then by name.
func Rank(distances map[string]int) []string {
	names := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), strings.Compare(a, b))
	})
	return names[:min(Most, len(names))]
}
