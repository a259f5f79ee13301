//go:build !race

package recorder

func hideFromRace() {}

func showToRace() {}
