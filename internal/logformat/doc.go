// Package logformat defines the log once, for the recorder that writes it and
// the analyzer that reads it. docs/log-format.md describes the same bytes in prose.
//
// The structs here are laid over the file's bytes, in the writer's byte order,
// and have the same layout on 32-bit and 64-bit machines. A struct that has been
// released only ever gains fields at its end, which say from which format on they are there.
//
// Every file but source.go is compiled into users' programs, and so may import
// only what the recorder may.
package logformat
