package timeline

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
)

// Pack returns what Write writes, compressed with zlib.
func (t *Timeline) Pack(page Page) ([]byte, error) {
	var out bytes.Buffer
	z := zlib.NewWriter(&out)
	if err := t.Write(z, page); err != nil {
		return nil, err
	}
	err := z.Close()
	return out.Bytes(), err
}

// Write writes the columns that the page's unpack.js reads, in the same order. Each
// is a count and then so many zigzag varints. Like values side by side, and
// times as small differences, are what lets zlib shrink them. After the columns
// come the marks' texts, each ended by a NUL.
func (t *Timeline) Write(w io.Writer, page Page) error {
	b := t.kept
	p := packer{bufio.NewWriterSize(w, 1<<16), func(site int32) int64 { return int64(page.Number(b.sel.Sites[site])) }}
	b.packLanes(&p)
	firstRow := make([]int32, len(b.lanes)+1)
	for i, l := range b.lanes {
		firstRow[i+1] = firstRow[i] + l.rows
	}
	callAt := b.packCalls(&p, firstRow)
	b.packPreviews(&p, firstRow)
	b.packMarks(&p, callAt)
	b.packArrows(&p)
	b.packWaits(&p)
	for _, m := range b.marks {
		_, _ = p.out.WriteString(page.Spell(m.text) + "\x00")
	}
	return p.out.Flush()
}

// A packer leaves it to Flush to report errors.
type packer struct {
	out  *bufio.Writer
	site func(index int32) int64 // what the page calls it
}

func (p *packer) number(n int64) { _, _ = p.out.Write(binary.AppendVarint(p.out.AvailableBuffer(), n)) }

func (p *packer) column(count int, value func(i int) int64) {
	p.number(int64(count))
	for i := range count {
		p.number(value(i))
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
func (p *packer) sizes(owners, items int, owner func(item int) int32) []int32 {
	sizes := make([]int32, owners)
	for i := range items {
		sizes[owner(i)]++
	}
	p.column(owners, func(i int) int64 { return int64(sizes[i]) })
	return sizes
}

func (b *builder) packLanes(p *packer) {
	lanes, n := b.lanes, len(b.lanes)
	p.differences(n, func(i int) int64 { return int64(lanes[i].id) })
	p.differences(n, func(i int) int64 { return int64(lanes[i].parent) })
	p.differences(n, func(i int) int64 { return lanes[i].start })
	p.column(n, func(i int) int64 { return int64(lanes[i].kind) })
	p.column(n, func(i int) int64 {
		if lanes[i].allWaits {
			return 1
		}
		return 0
	})
	p.column(n, func(i int) int64 { return int64(lanes[i].rows) })
}

// packCalls returns where each call went.
func (b *builder) packCalls(p *packer, firstRow []int32) []int32 {
	n := len(b.calls)
	rowOf := func(i int) int32 { return firstRow[b.calls[i].lane] + b.calls[i].level }
	// Each row's calls were collected in time order, so counting them sorts them.
	next, sum := p.sizes(int(firstRow[len(b.lanes)]), n, rowOf), int32(0)
	for row, size := range next {
		next[row], sum = sum, sum+size
	}
	calls, at := make([]*call, n), make([]int32, n)
	for i := range b.calls {
		at[i] = next[rowOf(i)]
		calls[at[i]] = &b.calls[i]
		next[rowOf(i)]++
	}
	// A row's first call counts from the first of the row above, or from its lane's start.
	var above int64
	p.column(n, func(i int) int64 {
		this := calls[i]
		if i == 0 || calls[i-1].lane != this.lane {
			above = b.lanes[this.lane].start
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
	p.column(n, func(i int) int64 { return p.site(calls[i].site) })
	p.column(n, func(i int) int64 { return int64(calls[i].flags) })
	// A usage is packed already, and the page reads one only when it is asked to.
	p.column(n, func(i int) int64 { return int64(len(calls[i].usage)) })
	for _, c := range calls {
		_, _ = p.out.WriteString(c.usage)
	}
	return at
}

func (b *builder) packPreviews(p *packer, firstRow []int32) {
	all, n := b.previews.all, len(b.previews.all)
	p.sizes(int(firstRow[len(b.lanes)]), n, func(i int) int32 { return firstRow[all[i].lane] + all[i].level })
	p.differences(n, func(i int) int64 { return all[i].start })
	p.column(n, func(i int) int64 { return all[i].end - all[i].start })
	p.column(n, func(i int) int64 { return all[i].time })
	p.column(n, func(i int) int64 { return all[i].calls })
	p.column(n, func(i int) int64 { return p.site(all[i].site) })
}

func (b *builder) packMarks(p *packer, callAt []int32) {
	marks, n := b.marks, len(b.marks)
	p.sizes(len(b.lanes), n, func(i int) int32 { return marks[i].lane })
	p.differences(n, func(i int) int64 { return marks[i].time })
	p.column(n, func(i int) int64 { return int64(marks[i].level) })
	p.column(n, func(i int) int64 { return p.site(marks[i].site) })
	p.column(n, func(i int) int64 { return int64(marks[i].kind) })
	p.differences(n, func(i int) int64 {
		if marks[i].call < 0 {
			return -1
		}
		return int64(callAt[marks[i].call])
	})
}

func (b *builder) packArrows(p *packer) {
	handoffs, starts := b.handoffs, b.starts
	p.differences(len(handoffs), func(i int) int64 { return int64(handoffs[i].tail) })
	p.differences(len(handoffs), func(i int) int64 { return int64(handoffs[i].head) })
	p.differences(len(starts), func(i int) int64 { return int64(starts[i].tail) })
	p.differences(len(starts), func(i int) int64 { return int64(starts[i].head) })
	p.column(len(starts), func(i int) int64 { return b.lanes[starts[i].head].start - starts[i].headTime })
	p.column(len(starts), func(i int) int64 { return starts[i].headTime - starts[i].tailTime })
}
