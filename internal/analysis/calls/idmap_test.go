package calls

import (
	"math/rand/v2"
	"testing"
)

func TestIDMapAgreesWithAMap(t *testing.T) {
	var got IDMap[uint64]
	want, random := map[uint64]*uint64{}, rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		id := random.Uint64N(400) * 64 // so that ids compete for slots
		if got.Get(id) != want[id] {
			t.Fatalf("id %d has the value %p, want %p", id, got.Get(id), want[id])
		}
		if want[id] == nil {
			want[id] = &id
			got.Add(id, &id)
		} else {
			delete(want, id)
			got.Delete(id)
		}
		visited := 0
		for id, value := range got.All {
			if visited++; want[id] != value {
				t.Fatalf("visited id %d, which is absent", id)
			}
		}
		if visited != len(want) || got.Len() != len(want) {
			t.Fatalf("visited %d ids, and Len is %d; want %d", visited, got.Len(), len(want))
		}
	}
}
