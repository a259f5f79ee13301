package fresh

// The constants of the hash FNV-1a. Package hash/fnv may have probes, so it cannot be used here.
const (
	emptySum = 14695981039346656037
	sumPrime = 1099511628211
)

// Sum returns the hash by which a program knows a file.
func Sum(text []byte) uint64 { return add(emptySum, text) }

func add(sum uint64, text []byte) uint64 {
	for _, b := range text {
		sum = (sum ^ uint64(b)) * sumPrime
	}
	return sum
}

// buffer is static, so that checking many files adds nothing to the program's heap.
var buffer [32 << 10]byte

func sumReads(read func([]byte) (int, error)) (sum uint64, ok bool) {
	for sum = emptySum; ; {
		n, err := read(buffer[:])
		if n <= 0 {
			return sum, err == nil
		}
		sum = add(sum, buffer[:n])
	}
}
