// Package first has no probes, and is initialised before the recorder.
package first

import "os"

// Arguments must not hold the recorder's -env: settings even so.
var Arguments = os.Args[1:]
