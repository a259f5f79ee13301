package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"
)

type shop struct {
	wait  string
	delay time.Duration

	mu   sync.Mutex
	rate int
}

type quote struct{ Item, Cents int }

func newShop(wait string, delay time.Duration) *shop {
	return &shop{wait: wait, delay: delay, rate: 105}
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	item, err := strconv.Atoi(r.URL.Query().Get("item"))
	if err != nil {
		http.Error(w, "no such item", http.StatusNotFound)
		return
	}
	render(w, quote{item, s.price(item) * s.taxRate(item) / 100})
}

// price is known for most items, and fetched from the supplier for the rest.
func (s *shop) price(item int) int {
	if item%50 != 49 || s.wait != "file" {
		return 100 + item%900
	}
	feed := openFeed(s.delay)
	defer feed.Close()
	var cents [1]byte
	if _, err := feed.Read(cents[:]); err != nil {
		log.Fatal(err)
	}
	return int(cents[0])
}

// openFeed returns a file that is slow to read on any machine, whatever its disk.
func openFeed(delay time.Duration) *os.File {
	feed, supplier, err := os.Pipe()
	if err != nil {
		log.Fatal(err)
	}
	time.AfterFunc(delay, func() {
		supplier.Write([]byte{250})
		supplier.Close()
	})
	return feed
}

// taxRate now and then finds the rate being revised, under the lock.
func (s *shop) taxRate(item int) int {
	if item%50 == 49 && s.wait == "lock" {
		s.mu.Lock()
		time.AfterFunc(s.delay, s.mu.Unlock)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rate
}

func render(w http.ResponseWriter, q quote) {
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(q)
}
