//go:build !unix

package shadow

// isOwn is always true here, where each user has a temporary folder of their own.
func isOwn(string) bool { return true }
