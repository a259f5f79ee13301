// Package memdb is a database/sql driver whose every query yields one number. A query
// with GROUP BY takes long, as one that scans a table would.
package memdb

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"time"
)

// Scanning is told when a slow query has begun, if someone is listening.
var Scanning = make(chan struct{}, 1)

func init() { sql.Register("memdb", conn{}) }

type conn struct{}

func (c conn) Open(string) (driver.Conn, error)        { return c, nil }
func (conn) Prepare(query string) (driver.Stmt, error) { return statement(query), nil }
func (conn) Begin() (driver.Tx, error)                 { return nil, errors.ErrUnsupported }
func (conn) Close() error                              { return nil }

type statement string

func (statement) NumInput() int                              { return -1 }
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (statement) Close() error                               { return nil }

func (s statement) Query([]driver.Value) (driver.Rows, error) {
	if strings.Contains(string(s), "GROUP BY") {
		select {
		case Scanning <- struct{}{}:
		default:
		}
		time.Sleep(300 * time.Millisecond)
	}
	return new(rows), nil
}

type rows struct{ done bool }

func (*rows) Columns() []string { return []string{"n"} }
func (*rows) Close() error      { return nil }

func (r *rows) Next(row []driver.Value) error {
	if r.done {
		return io.EOF
	}
	row[0], r.done = int64(42), true
	return nil
}
