package timeline

import (
	"iter"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// A quota shares room evenly among sites, so that a site with few items keeps them all. Each site keeps
// those of its items that rank highest. The quota holds, by site, the highest rank that has been refused.
type quota []uint64

func (q quota) admits(site int32, rank uint64) bool { return int(site) >= len(q) || rank > q[site] }

// tighten makes the quota admit no more than room of these items, each given as its site and rank.
func (q *quota) tighten(room int, items iter.Seq2[int32, uint64]) {
	var ranks [][]uint64
	for site, rank := range items {
		for len(ranks) <= int(site) {
			ranks = append(ranks, nil)
		}
		if q.admits(site, rank) {
			ranks[site] = append(ranks[site], rank)
		}
	}
	*q = append(*q, make(quota, max(0, len(ranks)-len(*q)))...)
	sites := make([]int, len(ranks))
	for site := range sites {
		sites[site] = site
	}
	slices.SortStableFunc(sites, func(a, b int) int { return len(ranks[a]) - len(ranks[b]) })
	for i, site := range sites {
		own, share := ranks[site], room/(len(sites)-i)
		if len(own) > share {
			slices.Sort(own)
			(*q)[site] = own[len(own)-1-share]
		}
		room -= min(len(own), share)
	}
}

// A sampler picks the calls that are kept although they are below a sketch's threshold: each function's longest, and their callers.
type sampler struct {
	quota
	maxima  []*model.Span // by site: the call that the function table links to
	owed    map[who]debt
	callers int // how many more may be kept only for being callers
}

// A debt says that the calls around a kept call, which began at start, are to be kept on the levels below level.
type debt struct {
	level int32
	start int64
}

func newSampler(sites int, functions []model.Function) *sampler {
	p := &sampler{maxima: make([]*model.Span, sites), owed: map[who]debt{}, callers: math.MaxInt / 2}
	for _, f := range functions {
		if f.Longest != nil {
			p.maxima[f.Index] = f.Longest
		}
	}
	return p
}

// rank orders calls by length. A hash orders those of about one length, so that the kept ones are spread over the run.
func (one *span) rank() uint64 {
	hash := (uint64(one.start) + one.id<<40 + uint64(one.level)<<20) * 0x9e3779b97f4a7c15
	return uint64(bucketOf(one.end-one.start)+1)<<32 | (hash^hash>>32)*0x9e3779b97f4a7c15>>32
}

// restart prepares to be asked about the held spans again, and to keep only so many samples and callers of them.
func (p *sampler) restart(held []span, samples, callers int) {
	p.tighten(samples, func(yield func(int32, uint64) bool) {
		for i := 0; i < len(held) && yield(held[i].site, held[i].rank()); i++ {
		}
	})
	clear(p.owed)
	p.callers = callers
}

// resume keeps all callers until the next restart, since only that can tell which of them stay.
func (p *sampler) resume() { p.callers = math.MaxInt / 2 }

func (p *sampler) keeps(one *span, long bool) bool {
	most := p.maxima[one.site]
	chosen := long || p.admits(one.site, one.rank()) || most != nil && most.Start == one.start && most.End == one.end && most.Goroutine == one.id
	owed := p.owed[one.who]
	if one.level < owed.level {
		isCaller := one.start <= owed.start // or else an earlier thinning dropped the callers
		if isCaller && one.level > 0 {
			p.owed[one.who] = debt{one.level, owed.start}
		} else {
			delete(p.owed, one.who)
		}
		if isCaller && chosen {
			p.callers++
		}
		if owed.level = 0; isCaller {
			return true
		}
	}
	if more := int(one.level - owed.level); chosen && !long && 0 < more && more <= p.callers {
		p.callers -= more
		p.owed[one.who] = debt{one.level, one.start}
	}
	return chosen
}
