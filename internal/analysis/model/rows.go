package model

// First returns the first n of rows, or all of them if n is 0.
func First[T any](n int, rows []T) []T {
	if n > 0 && len(rows) > n {
		return rows[:n]
	}
	return rows
}
