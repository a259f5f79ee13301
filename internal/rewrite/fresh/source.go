package fresh

import "embed"

// Source holds the files that a generated tree has as they are here.
//
//go:embed fresh.go sum*.go
var Source embed.FS
