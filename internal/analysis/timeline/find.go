package timeline

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
)

// A Hit says where a call or a mark is. A mark ends where it starts, and is a level below the call around it.
type Hit struct {
	Start     int64  `json:"start"`
	Process   int    `json:"process"`
	Goroutine uint64 `json:"goroutine"`
	Level     int32  `json:"level"`
	End       int64  `json:"end"`
	Mark      bool   `json:"mark"`
}

func (h *Hit) compare(other *Hit) int {
	return cmp.Or(cmp.Compare(h.Start, other.Start), cmp.Compare(h.Process, other.Process),
		cmp.Compare(h.Goroutine, other.Goroutine), cmp.Compare(h.Level, other.Level))
}

// A Search asks for the next call or mark in time.
type Search struct {
	Calls    []bool // by site
	Marks    []bool // by site: whose marks are searched for Text
	Text     string // in lower case
	Past     Hit    // what to go on from
	Backward bool
}

// Find returns nil if nothing lies that way. It reads ever wider windows, so a near match is found at once.
func (v *Survey) Find(ctx context.Context, search Search) (*Hit, error) {
	edge := min(max(search.Past.Start, v.start), v.end)
	for width := (v.end-v.start)>>14 + 1; ; width *= 4 {
		f := &finder{Search: search, from: edge, to: min(edge+width, v.end)}
		if search.Backward {
			f.from, f.to = max(edge-width, v.start), edge
		}
		query := v.sel.Query
		query.From, query.To, query.Outline, query.Progress = time.Duration(f.from), time.Duration(max(f.to, 1)), true, nil
		sel, err := v.sel.Select(query)
		if err != nil {
			return nil, err
		}
		err = sel.ScanInOrder(ctx, f.collector)
		if edge = f.to; search.Backward {
			edge = f.from
		}
		if err != nil || f.best != nil || search.Backward && edge == v.start || !search.Backward && edge == v.end {
			return f.best, err
		}
	}
}

type finder struct {
	Search
	from, to int64
	best     *Hit
}

func (f *finder) consider(h Hit) {
	sign := 1
	if f.Backward {
		sign = -1
	}
	if f.from <= h.Start && h.Start <= f.to && sign*h.compare(&f.Past) > 0 && (f.best == nil || sign*h.compare(f.best) < 0) {
		f.best = new(h)
	}
}

func (f *finder) collector(source *calls.Source) calls.Collector {
	var levels calls.PerStack[int32]
	return calls.Collector{Collect: func(in *calls.Stretch) error {
		level := levels.Of(in.Stack)
		for i := range in.Kept {
			switch s := &in.Kept[i]; {
			case s.IsEntry():
				*level++
			case s.IsExit():
				if *level--; f.Calls[s.Site] {
					f.consider(Hit{s.Start, source.Index, in.ID, *level, s.Time, false})
				}
			case f.Marks[s.Site] && strings.Contains(strings.ToLower(in.KeptNotes[s.Other].Text), f.Text):
				f.consider(Hit{s.Time, source.Index, in.ID, *level, s.Time, true})
			}
		}
		return nil
	}}
}
