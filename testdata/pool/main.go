// Pool is a web shop with one database connection. Its price lookups are quick, but
// for the one that comes while a sales report has the connection.
package main

import (
	"database/sql"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"example.com/pool/memdb"
)

type shop struct{ db *sql.DB }

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := s.lookUpPrice
	if r.URL.Path == "/report" {
		query = s.sumUpSales
	}
	if n, err := query(); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	} else {
		fmt.Fprintln(w, n)
	}
}

func (s *shop) lookUpPrice() (price int, err error) {
	err = s.db.QueryRow("SELECT price FROM items WHERE id = ?", 7).Scan(&price)
	return price, err
}

func (s *shop) sumUpSales() (sum int, err error) {
	err = s.db.QueryRow("SELECT SUM(amount) FROM sales GROUP BY month").Scan(&sum)
	return sum, err
}

func main() {
	db, err := sql.Open("memdb", "")
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	server := httptest.NewServer(&shop{db})
	defer server.Close()
	for i := range 100 {
		if i == 50 {
			go get(server, "/report")
			<-memdb.Scanning
		}
		get(server, "/price")
	}
}

func get(server *httptest.Server, path string) {
	response, err := server.Client().Get(server.URL + path)
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		log.Fatal(path, ": ", response.Status, err)
	}
}
