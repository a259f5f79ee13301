// Package paged holds an array of any length in bounded memory.
package paged

import (
	"fmt"
	"unsafe"

	"github.com/instrument/instrument/internal/spill"
)

const (
	pageBits = 8
	// PageLength is the number of elements that come and go together.
	PageLength = 1 << pageBits
	cacheSize  = 1 << 12
)

// An Array is sparse, and its elements are zero until they are set. T must hold no
// pointers, since the pages that were loaded longest ago go to a temporary file.
type Array[T any] struct {
	// Spent, if set, reports whether a page will never be read again, and so need not be kept.
	Spent func(*[PageLength]T) bool

	most     int
	resident map[int64]*page[T]
	queue    []*page[T] // the resident pages, oldest first
	changing *page[T]   // the one that was changed last
	spare    []*page[T]
	cache    [cacheSize]cached[T]
	absent   T // stands for any element that has no page

	file   *spill.File
	stored map[int64]int64 // offsets in file, by page
	err    error
}

type page[T any] struct {
	number   int64
	changed  bool
	elements *[PageLength]T // apart, so that they are aligned
}

// A cached page is found without a look at the page itself.
type cached[T any] struct {
	number   int64 // plus one, so that the zero value is no page
	elements *[PageLength]T
}

func newPage[T any]() *page[T] { return &page[T]{elements: new([PageLength]T)} }

// New returns an array that keeps about so many bytes in memory.
func New[T any](memory int) *Array[T] {
	return &Array[T]{most: max(2, memory/int(unsafe.Sizeof([PageLength]T{}))), resident: map[int64]*page[T]{}, stored: map[int64]int64{}}
}

// At returns an element, for use until the next call. A change through it may be lost, so it can only be a cache.
func (a *Array[T]) At(i int64) *T {
	if elements := a.Page(i); elements != nil {
		return &elements[i&(PageLength-1)]
	}
	return a.find(i)
}

// Page returns the page that holds an element, for reading until the next call, if that is quick. Else it returns nil.
func (a *Array[T]) Page(i int64) *[PageLength]T {
	if c := &a.cache[i>>pageBits&(cacheSize-1)]; c.number == i>>pageBits+1 {
		return c.elements
	}
	return nil
}

func (a *Array[T]) find(i int64) *T {
	number := i >> pageBits
	p := a.resident[number]
	if p == nil {
		if _, ok := a.stored[number]; !ok {
			a.absent = *new(T)
			return &a.absent
		}
		p = a.load(number)
	}
	a.cache[number&(cacheSize-1)] = cached[T]{number + 1, p.elements}
	return &p.elements[i&(PageLength-1)]
}

// Change returns an element to be written, until the next call.
func (a *Array[T]) Change(i int64) *T {
	if number := i >> pageBits; a.changing == nil || a.changing.number != number {
		p := a.resident[number]
		if p == nil {
			p = a.load(number)
		}
		p.changed, a.changing, a.cache[number&(cacheSize-1)] = true, p, cached[T]{number + 1, p.elements}
	}
	return &a.changing.elements[i&(PageLength-1)]
}

func (a *Array[T]) load(number int64) *page[T] {
	p := a.evict()
	p.number, p.changed = number, false
	if offset, ok := a.stored[number]; ok && a.err == nil {
		_, a.err = a.file.ReadAt(p.bytes(), offset)
	}
	if _, ok := a.stored[number]; !ok || a.err != nil {
		clear(p.elements[:])
	}
	a.resident[number], a.queue = p, append(a.queue, p)
	return p
}

// evict returns a page to fill. The one that was spent last is reused first, which keeps the array in the processor's cache.
func (a *Array[T]) evict() *page[T] {
	for len(a.queue) > 0 && a.Spent != nil && a.Spent(a.queue[0].elements) {
		a.spare = append(a.spare, a.dropOldest())
	}
	if n := len(a.spare) - 1; n >= 0 {
		p := a.spare[n]
		a.spare = a.spare[:n]
		return p
	}
	if len(a.queue) < a.most {
		return newPage[T]()
	}
	p := a.dropOldest()
	if p.changed && a.err == nil {
		a.err = a.store(p)
	}
	return p
}

func (a *Array[T]) dropOldest() *page[T] {
	p := a.queue[0]
	a.queue = a.queue[1:]
	delete(a.resident, p.number)
	if slot := &a.cache[p.number&(cacheSize-1)]; slot.elements == p.elements {
		*slot = cached[T]{}
	}
	if a.changing == p {
		a.changing = nil
	}
	return p
}

func (a *Array[T]) store(p *page[T]) (err error) {
	if a.file == nil {
		if a.file, err = spill.Create("instrument-pages-"); err != nil {
			return err
		}
	}
	offset, ok := a.stored[p.number]
	if !ok {
		offset = int64(len(a.stored) * len(p.bytes()))
		a.stored[p.number] = offset
	}
	_, err = a.file.WriteAt(p.bytes(), offset)
	return err
}

func (p *page[T]) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(p.elements)), unsafe.Sizeof(*p.elements))
}

// Err returns the first failure of the temporary file. Since then, elements may have read as zero.
func (a *Array[T]) Err() error {
	if a.err != nil {
		return fmt.Errorf("keeping history on disk: %w; set TMPDIR to a folder with more room", a.err)
	}
	return nil
}

// Close drops the temporary file.
func (a *Array[T]) Close() { _ = a.file.Close() }
