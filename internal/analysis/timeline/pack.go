package timeline

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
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
// come the marks' texts and then the waits' places, each ended by a NUL.
func (t *Timeline) Write(w io.Writer, page Page) error {
	l := t.kept
	p := packer{bufio.NewWriterSize(w, 1<<16), func(site int32) int64 { return int64(page.Number(l.sel.Sites[site])) }}
	l.packTracks(&p)
	l.packCalls(&p)
	l.packPreviews(&p)
	l.packMarks(&p)
	l.packArrows(&p)
	l.packWaits(&p)
	for _, m := range l.marks {
		_, _ = p.out.WriteString(page.Spell(m.text) + "\x00")
	}
	for _, place := range l.places {
		_, _ = p.out.WriteString(page.Spell(place) + "\x00")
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
func (p *packer) sizes(owners, items int, owner func(item int) int32) {
	sizes := make([]int32, owners)
	for i := range items {
		sizes[owner(i)]++
	}
	p.column(owners, func(i int) int64 { return int64(sizes[i]) })
}

// rowSizes is sizes for items that are sorted by row, given the index of each row's first.
func (p *packer) rowSizes(first []int32) {
	p.column(len(first)-1, func(i int) int64 { return int64(first[i+1] - first[i]) })
}

func (l *layout) packTracks(p *packer) {
	tracks, n := l.tracks, len(l.tracks)
	p.differences(n, func(i int) int64 { return int64(tracks[i].id) })
	p.differences(n, func(i int) int64 { return int64(tracks[i].parent) })
	p.differences(n, func(i int) int64 { return tracks[i].start })
	p.column(n, func(i int) int64 { return int64(tracks[i].kind) })
	p.column(n, func(i int) int64 {
		if tracks[i].allWaits {
			return 1
		}
		return 0
	})
	p.column(n, func(i int) int64 { return int64(tracks[i].rows) })
}

func (l *layout) packCalls(p *packer) {
	calls, n := l.calls, len(l.calls)
	p.rowSizes(l.firstCall)
	// A row's first call counts from the first of the row above, or from its track's start.
	var above int64
	p.column(n, func(i int) int64 {
		this := &calls[i]
		if i == 0 || calls[i-1].track != this.track {
			above = l.tracks[this.track].start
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
}

func (l *layout) packPreviews(p *packer) {
	all, n := l.previews, len(l.previews)
	p.rowSizes(l.firstPreview)
	p.differences(n, func(i int) int64 { return all[i].start })
	p.column(n, func(i int) int64 { return all[i].end - all[i].start })
	p.column(n, func(i int) int64 { return all[i].time })
	p.column(n, func(i int) int64 { return all[i].count })
	p.column(n, func(i int) int64 { return p.site(all[i].site) })
}

func (l *layout) packMarks(p *packer) {
	marks, n := l.marks, len(l.marks)
	p.sizes(len(l.tracks), n, func(i int) int32 { return marks[i].track })
	p.differences(n, func(i int) int64 { return marks[i].time })
	p.column(n, func(i int) int64 { return int64(marks[i].level) })
	p.column(n, func(i int) int64 { return p.site(marks[i].site) })
	p.column(n, func(i int) int64 { return int64(marks[i].kind) })
	p.differences(n, func(i int) int64 { return int64(l.callAround(&marks[i])) })
}

func (l *layout) packArrows(p *packer) {
	handoffs := l.handoffs
	p.differences(len(handoffs), func(i int) int64 { return int64(handoffs[i].tail) })
	p.differences(len(handoffs), func(i int) int64 { return int64(handoffs[i].head) })
	for _, all := range [][]start{l.starts, l.transfers} {
		p.differences(len(all), func(i int) int64 { return int64(all[i].tail) })
		p.differences(len(all), func(i int) int64 { return int64(all[i].head) })
		p.column(len(all), func(i int) int64 { return l.tracks[all[i].head].start - all[i].headTime })
		p.column(len(all), func(i int) int64 { return all[i].headTime - all[i].tailTime })
	}
}

// A call's flags are its outcome, whether it was resumed, and whether only its start and end are known.
const (
	outcomeMask  = 7
	resumedFlag  = 8
	outlinedFlag = 16
)

// codes tells the script what the numbers in the packed columns mean.
func codes() map[string]int {
	return map[string]int{
		"message": int(model.Message), "send": int(model.Send), "receive": int(model.Receive),
		"partialTrack": int(partialTrack), "sharedTrack": int(sharedTrack),
		"outcomeMask": outcomeMask, "resumed": resumedFlag, "outlined": outlinedFlag,
		"running": int(model.Running), "allocs": int(allocsKey), "bytes": int(bytesKey),
		"panicked": int(model.Panicked), "goexited": int(model.Goexited), "unfinished": int(model.Unfinished), "cut": int(model.Cut),
	}
}

func stateNames() (names []string) {
	for state := range trace.Unknown + 1 {
		names = append(names, state.String())
	}
	return names
}
