package scan

// A Place tells one Func from all others of a build: its file, and its Body.Start.
type Place struct {
	Path string
	Body int
}
