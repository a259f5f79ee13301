package births

import (
	"testing"

	"github.com/instrument/instrument/internal/read/trace"
)

func TestAPluginsFunctionsAreYours(t *testing.T) {
	n := NewNamer([]trace.Site{{Name: "main.Work", Package: "main", File: "app/plug/p.go", Class: trace.Function}})
	origin := trace.Origin{Location: trace.Location{Function: "app/plug.Work"}}
	birth := &trace.Birth{Runs: "app/plug.worker", Callers: []trace.Location{{Function: "main.main"}}}
	n.Note(origin.Location, birth)
	if n.Name(&origin, birth); origin.AskedBy.Function != "app/plug.Work" {
		t.Errorf("got %+v", origin)
	}
}
