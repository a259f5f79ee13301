// Package need is for tests that depend on a program which a contributor may not have.
// They are skipped without it, but never in CI, which would then pass having checked nothing.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Program ends the test unless the program is installed.
func Program(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		Missing(t, err)
	}
}

// Missing ends a test that lacks what it needs.
func Missing(t testing.TB, cause error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%v; under CI=true that is a failure, and .ci/run should install it", cause)
	}
	t.Skip(cause)
}
