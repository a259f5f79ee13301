package logformat

// TagHome is, from format 3, a log's first record. Its Fields say where the log was
// made, which tells the log itself from a copy, and whether its lock can be believed.
const TagHome Tag = 'h' | 'o'<<8 | 'm'<<16 | 'e'<<24

// The keys of that record.
const (
	HomeName   = "name"   // of the file, without its folder
	HomePrefix = "prefix" // INSTRUMENT_LOG, without its folder
	HomeRun    = "run"    // a checksum of INSTRUMENT_RUN, if that is set
	// HomeLock names the kernel, and the file as that kernel knows it. Only a process that
	// would name them alike is sure to see the writer's lock.
	HomeLock = "lock"
)

// RunSum is the value of HomeRun.
func RunSum(run string) string {
	if run == "" {
		return ""
	}
	return Decimal(uint64(hash(hashSeed, []byte(run))))
}
