package sourcesums

import "testing"

func TestCheck(t *testing.T) {
	sums := Join([]string{OfFile("app/a.go", []byte("one")), OfModule("dep", "v1.0.0"), OfFile("app/b.go", nil), OfModule("dep", "v1.0.0")})
	if len(sums) != 3*entrySize {
		t.Errorf("three entries are %q", sums)
	}
	for _, c := range []struct {
		name        string
		file        File
		known, same bool
	}{
		{"app/a.go", File{[]byte("one"), "app", ""}, true, true},
		{"app/a.go", File{[]byte("\none"), "app", ""}, true, false},
		{"app/c.go", File{[]byte("one"), "app", ""}, false, false},
		{"dep/d.go", File{nil, "dep", "v1.0.0"}, true, true},
		{"dep/d.go", File{nil, "dep", "v1.0.1"}, true, false},
		{"dep/d.go", File{nil, "dep", ""}, true, false},
	} {
		if known, same := sums.Check(c.name, c.file); known != c.known || same != c.same {
			t.Errorf("%s %+v: known %t, same %t", c.name, c.file, known, same)
		}
	}
}
