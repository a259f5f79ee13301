package timelog

import "testing"

func TestAPlainBuildDoesNothing(t *testing.T) {
	var last Scope
	allocations := testing.AllocsPerRun(10, func() {
		scope := Enter("chart", "af119097", "BuildChart")
		defer scope.Exit()
		scope.Tracef("%d series", 3)
		Tracef("chart", "af119097", "cache is cold")
		last = NewCategory("store", "cd100003", "query", "#1b9e77", "rows").Enter(2)
		last.Exit()
		Send(1)
		Receive(1)
	})
	if allocations != 0 || last != (Scope{}) {
		t.Errorf("%v allocations, scope %+v", allocations, last)
	}
}
