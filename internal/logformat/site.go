package logformat

// Literal is the field of a function literal's descriptor that holds its fingerprint.
const Literal = "literal"

// Inlinable is the field of a function's descriptor that is not empty if the
// compiler may inline the function when it has no probe.
const Inlinable = "inlinable"

// The values of Inlinable.
const (
	LooksInlinable = "1"     // a guess from its size
	IsInlinable    = "known" // the compiler's word
)
