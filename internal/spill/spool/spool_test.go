package spool

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func setTemp(t *testing.T, folder string) {
	t.Setenv("TMPDIR", folder)
	t.Setenv("TMP", folder)
}

func TestSortsStablyInAnyMemory(t *testing.T) {
	temp := t.TempDir()
	setTemp(t, temp)
	type record struct {
		time int64
		text string
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, memory := range []int{1, 100, 5000, 0} {
		s := Spool{Memory: memory}
		for _, count := range []int{0, 1, 700} {
			var got, want []record
			for i := range count {
				r := record{random.Int64N(50), strings.Repeat(fmt.Sprint(i), 1+random.IntN(9))}
				if err := s.Add(r.time, []byte(r.text)); err != nil {
					t.Fatal(err)
				}
				if want = append(want, r); memory > 0 && len(s.data) > memory {
					t.Fatalf("holds %d bytes, with room for %d", len(s.data), memory)
				}
			}
			err := s.Drain(context.Background(), func(time int64, text []byte) error {
				got = append(got, record{time, string(text)})
				return nil
			})
			slices.SortStableFunc(want, func(a, b record) int { return cmp.Compare(a.time, b.time) })
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("memory %d: error %v, got\n%v\nwant\n%v", memory, err, got, want)
			}
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestSaysWhereItHasNoRoom(t *testing.T) {
	setTemp(t, filepath.Join(t.TempDir(), "absent"))
	s := Spool{Memory: 1}
	if err := s.Add(0, []byte("x")); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("got %v", err)
	}
}
