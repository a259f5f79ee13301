// Package spool puts any number of records in time order, in bounded memory.
package spool

import (
	"bufio"
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/instrument/instrument/internal/spill"
)

const (
	defaultMemory = 16 << 20
	entrySize     = 16
	readAhead     = 16 << 10
)

// A Spool holds records until they are drained. What does not fit in memory
// goes to a temporary file, as sorted runs. The zero Spool is ready for use.
type Spool struct {
	Memory int // the bytes that it holds before it writes to the file; 0 means 16 MiB

	data    []byte
	entries []entry

	file *spill.File
	ends []int64 // of each run in file
}

type entry struct {
	time     int64
	from, to uint32 // in data
}

// Add copies a record. Records of equal time stay in the order in which they were added.
func (s *Spool) Add(time int64, record []byte) error {
	s.entries = append(s.entries, entry{time, uint32(len(s.data)), uint32(len(s.data) + len(record))})
	s.data = append(s.data, record...)
	if len(s.data)+entrySize*len(s.entries) < cmp.Or(s.Memory, defaultMemory) {
		return nil
	}
	return s.spill()
}

func (s *Spool) sort() {
	slices.SortFunc(s.entries, func(a, b entry) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Compare(a.from+a.to, b.from+b.to)
	})
}

func (s *Spool) spill() (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("sorting by time: %w; set TMPDIR to a folder with room for a copy of the output", err)
		}
	}()
	if s.file == nil {
		if s.file, err = spill.Create("instrument-sort-"); err != nil {
			return err
		}
	}
	s.sort()
	out, previous := bufio.NewWriterSize(s.file, 1<<16), int64(0)
	for _, e := range s.entries {
		head := binary.AppendVarint(out.AvailableBuffer(), e.time-previous)
		_, _ = out.Write(binary.AppendUvarint(head, uint64(e.to-e.from))) // Flush reports errors
		_, _ = out.Write(s.data[e.from:e.to])
		previous = e.time
	}
	if err := out.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.ends, s.data, s.entries = append(s.ends, end), s.data[:0], s.entries[:0]
	return err
}

// Drain yields every record, earliest first, and leaves s empty. A record is valid only during its call.
func (s *Spool) Drain(ctx context.Context, yield func(time int64, record []byte) error) error {
	defer s.Close()
	if s.file != nil {
		if err := s.spill(); err != nil {
			return err
		}
		return s.merge(ctx, yield)
	}
	s.sort()
	for _, e := range s.entries {
		if err := yield(e.time, s.data[e.from:e.to]); err != nil {
			return err
		}
	}
	return nil
}

// Close drops the records and the temporary file. The Spool can be used again.
func (s *Spool) Close() {
	_ = s.file.Close()
	s.file, s.ends, s.data, s.entries = nil, nil, s.data[:0], s.entries[:0]
}

func (s *Spool) merge(ctx context.Context, yield func(int64, []byte) error) error {
	var all runs
	start := int64(0)
	for i, end := range s.ends {
		r := &run{index: i, in: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), readAhead)}
		if err := r.next(); err == nil {
			all = append(all, r)
		} else if err != io.EOF {
			return err
		}
		start = end
	}
	heap.Init(&all)
	for n := 0; len(all) > 0; n++ {
		if n%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := yield(all[0].time, all[0].record); err != nil {
			return err
		}
		switch err := all[0].next(); err {
		case nil:
			heap.Fix(&all, 0)
		case io.EOF:
			heap.Pop(&all)
		default:
			return err
		}
	}
	return nil
}

// A run is sorted records in the file, and the first that has not been yielded.
type run struct {
	index  int
	in     *bufio.Reader
	time   int64
	record []byte
}

func (r *run) next() error {
	step, err := binary.ReadVarint(r.in)
	if err != nil {
		return err
	}
	size, err := binary.ReadUvarint(r.in)
	if err != nil {
		return err
	}
	r.time, r.record = r.time+step, slices.Grow(r.record[:0], int(size))[:size]
	_, err = io.ReadFull(r.in, r.record)
	return err
}

type runs []*run

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h runs) Less(i, j int) bool {
	return h[i].time < h[j].time || h[i].time == h[j].time && h[i].index < h[j].index
}
func (h *runs) Push(r any) { *h = append(*h, r.(*run)) }
func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
