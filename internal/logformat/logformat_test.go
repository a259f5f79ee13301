package logformat

import (
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"
)

// Stored logs depend on these.
func TestTheLayoutOfFormat1(t *testing.T) {
	got := []uintptr{
		unsafe.Sizeof(Header{}), unsafe.Sizeof(Status{}), unsafe.Sizeof(Record{}), unsafe.Sizeof(Chunk{}), unsafe.Sizeof(Sample{}),
		unsafe.Sizeof(Goroutine{}), unsafe.Sizeof(Frame{}), unsafe.Sizeof(CallTimes{}), unsafe.Sizeof(Sums{}), unsafe.Sizeof(Row{}),
	}
	if want := []uintptr{432, 152, 16, 32, 16, 48, 16, 48, 96, 256}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if step := uint64(CountStep); step*CountInverse != 1 {
		t.Error("CountInverse does not undo CountStep")
	}
}

func TestEveryDurationIsInItsBucket(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ticks := rapid.Int64Range(0, 1<<52).Draw(t, "ticks")
		low, high := BucketRange(Bucket(ticks))
		if d := float64(ticks); d < low || d >= high || high-low > (d+1)/RowSize {
			t.Fatalf("%d is put in [%v, %v)", ticks, low, high)
		}
	})
}

func TestDescriptorsSurviveEncoding(t *testing.T) {
	text := rapid.String().Filter(func(s string) bool { return !strings.Contains(s, "\x00") })
	rapid.Check(t, func(t *rapid.T) {
		want := Descriptor{
			Name: text.Draw(t, "name"), Project: text.Draw(t, "project"), Author: text.Draw(t, "author"), Class: Scope,
			Line: rapid.IntRange(0, 1<<30).Draw(t, "line"), Labels: rapid.SliceOfN(text, 1, 3).Draw(t, "labels"),
		}
		if got := DecodeDescriptor(Fields(want.Encode())); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestParseLimit(t *testing.T) {
	for text, want := range map[string]int64{
		"100000": 100000, "64KB": 64e3, "256MB": 256e6, "256m": 256e6, "1.5 GB": 15e8, "2GiB": 2 << 30, "1kib": 1024, "70000B": 70000,
		"": 0, "MB": 0, "-1": 0, "1,5GB": 0, "1XB": 0, "1ib": 0, "999999999999TB": 0,
	} {
		if got, ok := ParseLimit(text); ok != (want > 0) || ok && got != want {
			t.Errorf("%q: got %d, %v; want %d", text, got, ok, want)
		}
	}
}
