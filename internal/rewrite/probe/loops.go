package probe

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/splice"
)

const loopDeclarations = `
type ·Loop struct{ plain, overFunc ·Word }

//go:linkname ·EnterBody instrument_probe.enterBody
func ·EnterBody(*·Loop, *·Site, *·Site) ·Word

//go:linkname ·ExitBody instrument_probe.exitBody
func ·ExitBody(·Word)
`

// markBodies tells the recorder when the bodies of loops begin and end, so that their time
// stays with the function whose site is at this address. It only adds statements: a defer
// in a body would wait for the whole function, and a wrapper would show in stack traces.
func (u *Unit) markBodies(file *splice.File, loops []scan.Loop, function string, descriptor logformat.Descriptor) {
	if len(loops) == 0 {
		return
	}
	descriptor.Class = logformat.LoopBody
	body, first := u.site(descriptor), u.loops
	u.loops += len(loops)
	running := func(i int) string { return fmt.Sprintf("%sBody%d", u.Prefix, first+i) }
	for i, loop := range loops {
		state := fmt.Sprintf("%s%sLoops[%d]", u.Prefix, u.Group, first+i)
		file.Add(splice.Insert(loop.Body.Start, fmt.Sprintf(
			u.Prefix.Code(" var %[1]s ·Word; if %[2]s.plain.p == %[1]s.p && ·Off.p == %[1]s.p { %[1]s = ·EnterBody(&%[2]s, %[3]s, %[4]s) };"),
			running(i), state, function, body)))
	}
	for i, loop := range slices.Backward(loops) { // a statement that leaves several ends the innermost first
		end := fmt.Sprintf(u.Prefix.Code("if %[1]s.p != (·Word{}).p { ·ExitBody(%[1]s) };"), running(i))
		for _, offset := range loop.Exits {
			file.Add(splice.Insert(offset, end))
		}
		if !loop.EndsInJump {
			file.Add(splice.Insert(loop.Body.End, "; "+end))
		}
	}
}
