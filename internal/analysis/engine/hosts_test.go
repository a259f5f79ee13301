package engine_test

import (
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/views"
)

// In containers every process may have the same id.
func TestHostsAreNamed(t *testing.T) {
	east, west := programIn("shop/api/main.go", 1, 3), programIn("shop/api/main.go", 1, 5)
	east.Process().Host, west.Process().Host = "east", "west"
	expect(t, render(analysisOf(views.Options{}, east, west)), `hosts east, west`, `pid 1 on east: goroutine`, `pid 1 on west: goroutine`)
	expect(t, render(analysisOf(views.Options{Filter: calls.Filter{Hosts: []string{"west"}}}, east, west)), `Filtered by -host west`, `!east`, `! on west`)
	west.Process().Host = "east"
	expect(t, render(analysisOf(views.Options{}, east, west)), `!east`)
}
