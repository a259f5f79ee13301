package logformat

import "embed"

// Files are this package's files, for the rewriter to add to a build.
//
//go:embed *.go
var Files embed.FS
