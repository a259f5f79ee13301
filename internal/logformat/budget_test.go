package logformat

import "testing"

func TestParseBudget(t *testing.T) {
	for text, want := range map[string]int64{"10%": 100_000, "0.5%": 5000, ".5 %": 5000, "100%": WholeBudget, "2.12345%": 21234, "off": 0} {
		if got, ok := ParseBudget(text); got != want || !ok {
			t.Errorf("%q: got %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "%", "10", "0.1", "0%", "-1%", "100.1%", "1e1%", "10%%", "99999999999999999999%"} {
		if got, ok := ParseBudget(text); ok {
			t.Errorf("%q is taken as %d", text, got)
		}
	}
}
