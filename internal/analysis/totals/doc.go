// Package totals holds the collectors that add up events: by function and group
// of goroutines ([Sums]), by caller ([Edges]) and by call path ([Paths]). It
// knows nothing of views: what it keeps is said by a [Plan] and a [Ranking].
package totals
