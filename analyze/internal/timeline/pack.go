package timeline

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"

	"github.com/instrument/instrument/analyze"
)

// pack writes the columns that assets/unpack.js reads, in the same order. Each
// is a count and then so many zigzag varints. Like values side by side, and
// times as small differences, are what lets zlib shrink them. After the columns
// come the marks' texts, each ended by a NUL.
func (c *collector) pack() ([]byte, error) {
	var p packer
	c.packLanes(&p)
	firstRow := make([]int, len(c.lanes)+1)
	for i, l := range c.lanes {
		firstRow[i+1] = firstRow[i] + int(l.rows)
	}
	callAt := c.packCalls(&p, firstRow)
	c.packPreviews(&p, firstRow)
	c.packMarks(&p, callAt)

	var out bytes.Buffer
	z := zlib.NewWriter(&out)
	if _, err := z.Write(p.data); err != nil {
		return nil, err
	}
	err := z.Close()
	return out.Bytes(), err
}

type packer struct{ data []byte }

func (p *packer) column(count int, value func(i int) int64) {
	p.data = binary.AppendVarint(p.data, int64(count))
	for i := range count {
		p.data = binary.AppendVarint(p.data, value(i))
	}
}

// differences is a column of each value less the one before.
func (p *packer) differences(count int, value func(i int) int64) {
	var last int64
	p.column(count, func(i int) int64 {
		before := last
		last = value(i)
		return last - before
	})
}

// sizes is a column that says how many of the items belong to each owner.
func (p *packer) sizes(owners, items int, owner func(item int) int) []int {
	sizes := make([]int, owners)
	for i := range items {
		sizes[owner(i)]++
	}
	p.column(owners, func(i int) int64 { return int64(sizes[i]) })
	return sizes
}

func (c *collector) packLanes(p *packer) {
	lanes, n := c.lanes, len(c.lanes)
	p.differences(n, func(i int) int64 { return int64(lanes[i].id) })
	p.differences(n, func(i int) int64 { return int64(lanes[i].parent) })
	p.differences(n, func(i int) int64 { return lanes[i].start })
	p.column(n, func(i int) int64 { return int64(lanes[i].kind) })
	p.column(n, func(i int) int64 { return int64(lanes[i].rows) })
}

// packCalls returns where each call went.
func (c *collector) packCalls(p *packer, firstRow []int) []int {
	n := len(c.calls)
	rowOf := func(i int) int { return firstRow[c.calls[i].lane] + int(c.calls[i].level) }
	// Each row's calls were collected in time order, so counting them sorts them.
	next, sum := p.sizes(firstRow[len(c.lanes)], n, rowOf), 0
	for row, size := range next {
		next[row], sum = sum, sum+size
	}
	calls, at := make([]*call, n), make([]int, n)
	for i := range c.calls {
		at[i] = next[rowOf(i)]
		calls[at[i]] = &c.calls[i]
		next[rowOf(i)]++
	}
	// A row's first call counts from the first of the row above, or from its lane's start.
	var above int64
	p.column(n, func(i int) int64 {
		this := calls[i]
		if i == 0 || calls[i-1].lane != this.lane {
			above = c.lanes[this.lane].start
		} else if calls[i-1].level == this.level {
			return this.start - calls[i-1].end
		}
		gap := this.start - above
		above = this.start
		return gap
	})
	p.column(n, func(i int) int64 { return calls[i].end - calls[i].start })
	p.column(n, func(i int) int64 { return calls[i].end - calls[i].start - calls[i].duration })
	p.column(n, func(i int) int64 {
		if calls[i].self == calls[i].duration {
			return -1
		}
		return calls[i].self
	})
	p.column(n, func(i int) int64 { return int64(calls[i].site) })
	p.column(n, func(i int) int64 { return int64(calls[i].flags) })
	return at
}

func (c *collector) packPreviews(p *packer, firstRow []int) {
	all, n := c.previews.all, len(c.previews.all)
	p.sizes(firstRow[len(c.lanes)], n, func(i int) int { return firstRow[all[i].lane] + int(all[i].level) })
	p.differences(n, func(i int) int64 { return all[i].start })
	p.column(n, func(i int) int64 { return all[i].end - all[i].start })
	p.column(n, func(i int) int64 { return all[i].time })
	p.column(n, func(i int) int64 { return all[i].calls })
	p.column(n, func(i int) int64 { return int64(all[i].site) })
}

func (c *collector) packMarks(p *packer, callAt []int) {
	marks, n, arrows := c.marks, len(c.marks), c.arrows()
	p.sizes(len(c.lanes), n, func(i int) int { return int(marks[i].lane) })
	p.differences(n, func(i int) int64 { return marks[i].time })
	p.column(n, func(i int) int64 { return int64(marks[i].level) })
	p.column(n, func(i int) int64 { return int64(marks[i].site) })
	p.column(n, func(i int) int64 { return int64(marks[i].kind - analyze.Message) })
	p.differences(n, func(i int) int64 {
		if marks[i].call < 0 {
			return -1
		}
		return int64(callAt[marks[i].call])
	})
	p.differences(len(arrows), func(i int) int64 { return int64(arrows[i][0]) })
	p.differences(len(arrows), func(i int) int64 { return int64(arrows[i][1]) })
	for _, m := range marks {
		p.data = append(append(p.data, c.source.Spell(m.text)...), 0)
	}
}
