package binlog

import (
	"flag"
	"testing"
)

// Properties get the same cases on every run, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true") // package rapid defines both
	m.Run()
}
