package table

import "testing"

func TestFormat(t *testing.T) {
	for _, c := range []struct {
		kind Kind
		cell Cell
		want string
	}{
		{Count, Cell{}, ""}, {Count, Int(0), "0"}, {Count, Int(-123456), "-123,456"}, {Count, Int(1234567), "1,234,567"},
		{Duration, Int(999), "999ns"}, {Duration, Int(9_996), "10.0µs"}, {Duration, Int(999_600), "1.00ms"},
		{Duration, Int(-1_500_000), "-1.50ms"}, {Duration, Int(4000e9), "4000s"}, {Time, Int(1_234_567), "1.235ms"},
		{Share, Ratio(1, 8), "12.5%"}, {Share, Ratio(1, 0), ""}, {Change, Float(0.25), "+25.0%"}, {Bar, Float(0.125), "██▌"},
		{Number, Float(0.2), "0.2"}, {Number, Float(123456.7), "123,457"},
	} {
		if got := c.kind.Format(c.cell); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.cell, got, c.want)
		}
	}
}
