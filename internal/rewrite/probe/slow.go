package probe

import (
	"time"

	"github.com/instrument/instrument/internal/logformat"
)

// SiteCount is the number of sites so far.
func (u *Unit) SiteCount() int { return len(u.sites) }

// MarkSlow says, of the sites from first on, how long a call must last to be slow. With 0 none is.
func (u *Unit) MarkSlow(first int, least time.Duration) {
	for i := first; i < len(u.sites) && least > 0; i++ {
		u.sites[i] = string(logformat.Fields(u.sites[i]).AddInt(logformat.Slow, int64(least)))
	}
}
