// Package store is a small database of sensor readings, one for each second.
package store

import (
	"fmt"
	"strconv"
	"strings"
)

// A DB holds the readings of one site, and caches those that it has decoded.
type DB struct {
	site    string
	seconds int
	cache   map[string][]int
}

// Open returns the first seconds of a site's readings.
func Open(site string, seconds int) *DB {
	return &DB{site: site, seconds: seconds, cache: map[string][]int{}}
}

// Query returns a sensor's readings, in hundredths of a degree.
func (db *DB) Query(sensor string) ([]int, error) {
	if values, ok := db.cache[sensor]; ok {
		return values, nil
	}
	values, err := db.load(sensor)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", db.site, err)
	}
	db.cache[sensor] = values
	return values, nil
}

func (db *DB) load(sensor string) ([]int, error) {
	model, ok := sensors[sensor]
	if !ok {
		return nil, fmt.Errorf("no sensor named %q", sensor)
	}
	return decode(model.record(db.seconds))
}

// decode reads the stored form: each line is the change since the last reading.
func decode(text string) ([]int, error) {
	var values []int
	value := 0
	for _, field := range strings.Fields(text) {
		change, err := strconv.Atoi(field)
		if err != nil {
			return nil, err
		}
		value += change
		values = append(values, value)
	}
	return values, nil
}
