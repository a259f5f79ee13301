package probe

import (
	"fmt"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/splice"
	"github.com/instrument/instrument/internal/stdlib"
)

// Waits times only the statements in which f, a function of package sync, parks
// its goroutine: a lock that is free then costs nothing and leaves no event.
// It reports whether there are any.
func (u *Unit) Waits(file *splice.File, src []byte, f *scan.Func, site logformat.Descriptor) bool {
	found := stdlib.Parks(src, f.Body.Start, f.Body.End)
	for _, span := range found {
		file.Add(
			splice.Insert(span[0], fmt.Sprintf("{ %sWaiting := %s; ", u.Prefix, u.entered(site))),
			splice.Insert(span[1], u.Prefix.Code("; if ·Waiting { ·Exit() } }")))
	}
	return len(found) > 0
}

// Sleep gives time.Sleep a body. The runtime defines that symbol, so the
// function takes another link name and calls the runtime's.
func (u *Unit) Sleep(file *splice.File, f *scan.Func, site logformat.Descriptor) {
	file.Add(splice.Insert(f.Body.Start,
		" { if "+u.entered(site)+u.Prefix.Code(" { defer ·Exit() }; ·Sleep(")+f.Params[0].Name+") }"))
	u.extra += `
//go:linkname Sleep time.tracedSleep

//go:linkname ·Sleep time.Sleep
func ·Sleep(Duration)
`
}
