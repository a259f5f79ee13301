package logformat

import "embed"

// Source is this package's files, for the rewriter to add to a build.
//
//go:embed *.go
var Source embed.FS
