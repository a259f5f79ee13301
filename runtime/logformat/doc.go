// Package logformat defines the log once, for the recorder that writes it and
// the analyzer that reads it. docs/log-format.md describes the same bytes in prose.
//
// The structs here are laid over the file's bytes, in the writer's byte order,
// and have the same layout on 32-bit and 64-bit machines. They describe format
// 1 and so never change; a later format gets types of its own.
package logformat
