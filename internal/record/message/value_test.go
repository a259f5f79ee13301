package message

import (
	"errors"
	"strings"
	"testing"
	"time"
)

type loud int

func (loud) String() string { panic("a method was called") }

type point struct{ x, y float32 }

func describe[T any](v T) string { return string(appendPointee(nil, &v)) }

func TestValuesAreShownFromTheirOwnBytes(t *testing.T) {
	cycle := map[string]any{}
	cycle["self"] = cycle
	for _, c := range [][2]string{
		{describe(loud(3)), "3"},
		{describe(time.Second), "1000000000"},
		{describe(1 - 2i), "complex(1,-2)"},
		{describe("a\n\x1b"), `"a\n\x1b"`},
		{describe(strings.Repeat("é", 100)), `"` + strings.Repeat("é", 32) + `"…(len 200)`},
		{describe(point{1.1, 2}), "{x:1.1 y:2}"},
		{describe(&point{}), "*message.point"},
		{describe([]int{1, 2}), "[]int(len 2)"},
		{describe([]int(nil)), "nil"},
		{describe(cycle), "map[string]interface {}"},
		{describe[error](nil), "nil"},
		{describe(errors.New("x")), "*errors.errorString"},
		{describe[any](true), "true"},
		{describe([1000]byte{7}), "{7 0 0 0 0 0 0 0 …}"},
		{describe([2][1]point{}), "{{{…}} {{…}}}"},
		{describe(struct{}{}), "{}"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestShowingAValueAllocatesNothing(t *testing.T) {
	v := &struct {
		p point
		s string
		e any
	}{s: "text", e: 1000}
	if n := testing.AllocsPerRun(10, func() {
		var buffer [256]byte
		appendPointee(buffer[:0], v)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
