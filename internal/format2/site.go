package format2

// Literal is the field of a function literal's descriptor that holds its fingerprint.
const Literal = "literal"
