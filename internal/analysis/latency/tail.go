package latency

// tailGap is how many times as long the fastest call of a tail takes as the slowest call before it.
const tailGap = 3

// tail returns the calls that stand apart from the rest as slow. Where none do, or
// they explain less than half of what the slowest tenth takes beyond the median, it is not found.
func (r ranking) tail() (tail band, found bool) {
	if r.count == 0 {
		return tail, false
	}
	median := r.meanOf(r.tenth(r.medianTenth()))
	excessOf := func(b band) float64 { return (r.meanOf(b) - median) * float64(b.count()) }
	tail = band{r.count, r.count}
	for i, rank := len(r.cohorts)-1, r.count; i > 0; i-- {
		if rank -= r.cohorts[i].count; rank < (r.count+1)/2 {
			break
		}
		if r.cohorts[i].min < tailGap*r.cohorts[i-1].max {
			continue
		}
		// A further group joins the tail only if it matters, or a few hiccups would water a stall down.
		const leastShare = 0.25
		if found && excessOf(band{rank, tail.from}) < leastShare*excessOf(tail) {
			break
		}
		tail.from, found = rank, true
	}
	return tail, found && 2*excessOf(tail) >= excessOf(r.tenth(9))
}

func (r ranking) meanOf(b band) (mean float64) {
	r.each(b, func(c *cohort, share float64) { mean += share * float64(c.sum) / float64(b.count()) })
	return mean
}
