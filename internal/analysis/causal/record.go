package causal

import "encoding/binary"

// A record in a spool is some numbers and then a key.
type numbers [7]uint64

func appendNumbers(record []byte, all numbers, key string) []byte {
	for _, n := range all {
		record = binary.AppendUvarint(record, n)
	}
	return append(record, key...)
}

func cutNumbers(record []byte) (all numbers, key string) {
	for i := range all {
		n, size := binary.Uvarint(record)
		all[i], record = n, record[size:]
	}
	return all, string(record)
}
