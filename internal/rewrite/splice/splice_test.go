package splice

import "testing"

func TestOverlappingEditsAreBothNamed(t *testing.T) {
	src := []byte("package p\nvar abc int\n")
	var f File
	f.Add(Insert(14, "<"), Edit{Start: 14, End: 17, Text: "x"}, Insert(17, ">"))
	if got, err := f.Plain(src); err != nil || string(got) != "package p\nvar <x> int\n" {
		t.Errorf("edits that only touch gave %q, %v", got, err)
	}
	f.Add(Insert(15, "y"))
	const want = `p.go: two edits overlap: 2:5 "abc" -> "x", and 2:6 "" -> "y"`
	if _, err := f.Apply("p.go", src); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
