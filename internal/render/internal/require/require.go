// Package require refuses, with the reason, logs that lack what a format is made of.
package require

import (
	"fmt"

	"github.com/instrument/instrument/internal/analysis/engine"
)

// Stamps fails unless every call in the logs can have a time stamp. A baseline
// log beside traced ones is no loss, since it has no calls.
func Stamps(a *engine.Analysis, format string) error {
	for _, p := range a.Processes() {
		if p.Mode != "trace" && (p.Mode != "baseline" || !a.Traced()) {
			return fmt.Errorf("%s: the %s format needs time stamps, and this log was recorded in %s mode; record with -mode trace, or use json, xlsx, ods or bench", p.Log, format, p.Mode)
		}
	}
	return nil
}
