package totals

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/histogram"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

// Requests is the part of a report that adds up requests by name.
type Requests struct {
	sel  *calls.Selection
	sort string
	all  requestSums
}

// NewRequests returns that part, for one of SortKeys. A key that requests lack means total.
func NewRequests(sel *calls.Selection, sort string) *Requests {
	return &Requests{sel, sort, requestSums{}}
}

type requestSums map[int32]*requestSum // by site

type requestSum struct {
	calls, whole, unfinished, total, max int64
	durations                            histogram.Histogram // of the whole ones
}

// Read adds up the requests that have events.
func (p *Requests) Read(ctx context.Context) error {
	query := p.sel.Query
	query.Requests, query.Only = true, nil
	sel, err := p.sel.Select(query)
	if err != nil || !sel.HasRequests() {
		return err
	}
	return sel.Scan(ctx, func(*calls.Source) calls.Collector {
		own := requestSums{}
		return calls.Collector{
			Collect: func(in *calls.Stretch) error { p.count(own, in); return nil },
			Finish:  func() error { p.merge(own); return nil },
		}
	})
}

func (p *Requests) count(own requestSums, in *calls.Stretch) {
	for s := range in.CountedExits {
		if !p.sel.Sites[s.Site].Request {
			continue
		}
		sum := lists.At(own, s.Site)
		sum.calls, sum.total, sum.max = sum.calls+1, sum.total+s.Total, max(sum.max, s.Total)
		if s.Kind == trace.Unfinished {
			sum.unfinished++
		} else if !s.Partial() {
			sum.whole++
			sum.durations.Add(s.Total)
		}
	}
}

func (p *Requests) merge(shard requestSums) {
	for site, own := range shard {
		sum := lists.At(p.all, site)
		sum.whole, sum.total, sum.max = sum.whole+own.whole, sum.total+own.total, max(sum.max, own.max)
		if sum.durations.Merge(&own.durations); p.sel.Narrows() { // otherwise the recorder's counts are exact, whatever events were lost
			sum.calls, sum.unfinished = sum.calls+own.calls, sum.unfinished+own.unfinished
		}
	}
}

// addRecorded adds the recorder's counts, and time mode's durations.
func (p *Requests) addRecorded(s *calls.Source) {
	for site, own := range s.Requests {
		sum, timing := lists.At(p.all, s.SiteIndex[site]), p.sel.Timing(own.Raw, own.Net)
		sum.calls, sum.unfinished, sum.whole = sum.calls+own.Calls, sum.unfinished+own.Unfinished, sum.whole+own.Outermost
		sum.total, sum.max = sum.total+timing.Total, max(sum.max, timing.Max)
		for _, b := range timing.Buckets {
			b.Duration = min(max(b.Duration, timing.Min), timing.Max)
			sum.durations.AddBucket(histogram.Bucket(b))
		}
	}
}

// AddTo fills r.Requests.
func (p *Requests) AddTo(_ context.Context, r *model.Report) error {
	if !p.sel.Narrows() {
		for _, s := range p.sel.Sources {
			p.addRecorded(s)
		}
	}
	r.Requests = []model.Request{}
	for site, sum := range p.all {
		if !p.sel.Traits[site].Shown || sum.max < int64(p.sel.Min) {
			continue
		}
		row := model.Request{
			Name: p.sel.Sites[site].Name, Calls: sum.calls, Unfinished: sum.unfinished, Untimed: max(0, sum.calls-sum.whole-sum.unfinished),
		}
		if sum.whole > 0 || sum.max > 0 {
			row.Total, row.Max = model.Measured(sum.total), model.Measured(sum.max)
		}
		if buckets := sum.durations.Buckets(); len(buckets) > 0 {
			row.P50 = model.Measured(min(histogram.Percentile(buckets, 50), sum.max))
			row.P99 = model.Measured(min(histogram.Percentile(buckets, 99), sum.max))
		}
		r.Requests = append(r.Requests, row)
	}
	slices.SortFunc(r.Requests, func(a, b model.Request) int {
		if p.sort == "name" {
			return strings.Compare(a.Name, b.Name)
		}
		return cmp.Or(cmp.Compare(p.rank(&b), p.rank(&a)), cmp.Compare(b.Total.Value, a.Total.Value), strings.Compare(a.Name, b.Name))
	})
	return nil
}

func (p *Requests) rank(r *model.Request) int64 {
	return sortValue(&model.Figures{Calls: model.Measured(r.Calls), P50: r.P50, P99: r.P99, Max: r.Max}, p.sort)
}
