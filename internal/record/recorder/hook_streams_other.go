//go:build !linux || !(amd64 || arm64)

package recorder

// startStreams does nothing, since only Linux has these hooks.
func startStreams() {}
