package diff

import (
	"cmp"
	"math"
	"slices"
)

// A large map is made of tables of 1,024 slots, and a full table splits in two. The map's random
// seed decides how the keys spread, and so how many tables have split by the time that it is filled.
const (
	objectsPerSplit = 4 // two tables, each with a header and an array of slots
	tableHeader     = 32
	// Each of a table's 128 groups has 8 control bytes, and 8 slots of 2 to 256 bytes.
	leastTable, largestTable = 128 * (8 + 8*2), 33 * pageSize
	// An array larger than largestClass takes whole pages. Every size class above 2 KiB is a multiple of classUnit.
	pageSize, largestClass, classUnit = 8 << 10, 32 << 10, 128
)

// splitsExplain reports whether two sides' allocations differ as two seeds of the same maps would make them.
func (p *pair) splitsExplain(allocs, bytes *Change) bool {
	if len(bytes.before) == 0 || len(bytes.after) == 0 || p.isSteady(bytes) {
		return false
	}
	// The median of an even number of runs could hold half a split, so the middle run stands for its side.
	middle := func(objects, sizes []float64) (_, _ float64) {
		i := slices.Index(sizes, slices.Sorted(slices.Values(sizes))[len(sizes)/2])
		return math.Round(objects[i] * p.typical), math.Round(sizes[i] * p.typical)
	}
	fewObjects, fewBytes := middle(allocs.before, bytes.before)
	manyObjects, manyBytes := middle(allocs.after, bytes.after)
	if manyBytes < fewBytes {
		fewObjects, fewBytes, manyObjects, manyBytes = manyObjects, manyBytes, fewObjects, fewBytes
	}
	objects, size := manyObjects-fewObjects, manyBytes-fewBytes
	if objects <= 0 || math.Mod(size/objects, classUnit) == 0 {
		return false // like buffers and no headers, so these are no tables
	}
	runs := float64(min(len(bytes.before), len(bytes.after)))
	// Either run may also have a few small objects of the runtime's, or a larger index of tables.
	nearest := math.Floor(objects / objectsPerSplit)
	return slices.ContainsFunc([]float64{nearest, nearest - 1, nearest + 1}, func(splits float64) bool {
		table := size/(2*cmp.Or(splits, 1)) - tableHeader
		strays := 256 + 1024*math.Abs(objects-objectsPerSplit*splits)
		// To reach so many tables, the maps have allocated as much as that many splits do.
		tables := min(fewObjects/objectsPerSplit, fewBytes/(2*table))
		return splits > 0 && leastTable <= table && table <= largestTable+strays &&
			(table <= largestClass || 2*splits*math.Abs(math.Remainder(table, pageSize)) <= strays) &&
			splits <= min(0.7*tables, 3*math.Sqrt(tables/runs))
	})
}
