//go:build race

package recorder

import "runtime"

func hideFromRace() { runtime.RaceDisable() }

func showToRace() { runtime.RaceEnable() }
