package spool

import "encoding/binary"

// AppendInts adds numbers to a record, in which small ones take a byte.
func AppendInts(record []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		record = binary.AppendVarint(record, n)
	}
	return record
}

// Bit is the number that stands for a flag.
func Bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// Ints is the unread part of a record that AppendInts made.
type Ints []byte

// Next reads a number.
func (r *Ints) Next() int64 {
	n, size := binary.Varint(*r)
	*r = (*r)[size:]
	return n
}
