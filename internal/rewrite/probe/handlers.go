package probe

import (
	"strings"

	"github.com/instrument/instrument/internal/rewrite/splice"
)

const handlerDeclaration = `
//go:linkname ·EnterHandler instrument_probe.enterHandler
func ·EnterHandler()
`

// MarkHandler makes the function whose body starts at that offset offer its name to the request that it serves.
func (u *Unit) MarkHandler(file *splice.File, body int) {
	if u.used = true; !strings.Contains(u.extra, handlerDeclaration) {
		u.extra += handlerDeclaration
	}
	file.Add(splice.Insert(body, u.Prefix.Code(" ·EnterHandler();")))
}
