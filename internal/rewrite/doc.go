// Package rewrite builds Go programs with probes, leaving their files as they are.
//
// Load lists the packages of a build, and Program.Plan applies a selector to
// them; neither changes the module. A Plan can then be read, written as a shadow
// tree for "go build -overlay" (Generate), or built at once (Open).
//
// The files are named after the stage that they belong to.
//
//	load*      asks the go command for the packages of a build
//	answer*    finds the functions that rules such as changed and reachable take
//	plan*      decides on each function, and prepares the edits to each package
//	tree*      lays the edits, the recorder and the runtime's hooks out as an overlay
//	generate*  writes a tree for a plain go command, with checks that it is not stale
//	builder*   writes a tree for one command, and runs the go command on it
package rewrite
