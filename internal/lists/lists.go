// Package lists has the few operations on slices and maps that reports are made of, and that package slices lacks.
package lists

import "slices"

// Where returns a copy with the items that keep is true of.
func Where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// Map converts each item. It returns nil if there are none.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Sum adds up a value of each item.
func Sum[T any, N int | int64 | float64](items []T, value func(T) N) (sum N) {
	for _, item := range items {
		sum += value(item)
	}
	return sum
}

// Distinct returns the values that the items have, sorted and each once. It leaves out the empty string.
func Distinct[T any](items []T, value func(T) string) []string {
	values := Map(items, value)
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(v string) bool { return v == "" })
}

// Groups returns the items that share a key, in the order in which each key first appears.
func Groups[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		at, known := index[key]
		if !known {
			at = len(groups)
			index[key], groups = at, append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// AddOnce appends an item, unless the list has it already or is full.
func AddOnce[T comparable](list []T, item T, most int) []T {
	if len(list) == most || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// At returns the value under a key, which it first makes if there is none.
func At[K comparable, V any](values map[K]*V, key K) *V {
	value := values[key]
	if value == nil {
		value = new(V)
		values[key] = value
	}
	return value
}
