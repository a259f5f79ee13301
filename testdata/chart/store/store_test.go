package store

import "testing"

func TestQuery(t *testing.T) {
	db := Open("test", 60)
	for i := 0; i < 2; i++ {
		if values, err := db.Query("soil"); len(values) != 60 || err != nil {
			t.Errorf("got %d readings and error %v, want 60 and none", len(values), err)
		}
	}
	if _, err := db.Query("attic"); err == nil {
		t.Error("a sensor that does not exist has readings")
	}
}
