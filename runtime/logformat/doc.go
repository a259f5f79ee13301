// Package logformat defines the log once, for the recorder that writes it and
// the analyzer that reads it. docs/log-format.md describes the same bytes in prose.
package logformat
