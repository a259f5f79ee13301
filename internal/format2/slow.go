package format2

// Slow is the field of a descriptor that holds the selector option slow, in nanoseconds.
const Slow = "slow"
