// Package format2 defines what log format 2 adds to format 1, for the recorder
// that writes it and the analyzer that reads it. The header, the records and the
// events of package logformat keep their meaning. docs/log-format.md describes
// the same bytes in prose.
//
// Every file but source.go is compiled into users' programs, and so may import
// only what the recorder may.
package format2
