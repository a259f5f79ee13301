package probe

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/splice"
)

// Extras is what a probe does besides timing a call.
type Extras struct {
	Args bool
	// Loops is those of the function that may be over an iterator.
	Loops []scan.Loop
	// Messages is statements to run after the entry is recorded.
	Messages string
	// NeedsResults says that they use Prefix.Result. Foreign is as in splice.Edit.
	NeedsResults, Foreign bool
}

// Function puts a probe at the top of f's body.
func (u *Unit) Function(file *splice.File, f *scan.Func, site logformat.Descriptor, extras Extras) {
	body := u.Prefix.Code("defer ·Exit();")
	if extras.Args {
		body += u.arguments(file, f) + u.results(f)
	}
	if extras.Args || extras.NeedsResults {
		u.nameResults(file, f)
	}
	address := u.site(site)
	u.Describe(len(u.sites)-1, logformat.Literal, f.Fingerprint)
	text := " if " + u.enteredAt(address, site.Class) + " { " + body + extras.Messages + " };"
	file.Add(splice.Edit{Start: f.Body.Start, End: f.Body.Start, Text: text, Foreign: extras.Foreign})
	u.markBodies(file, extras.Loops, address, site)
}

// Describe adds a field, unless it is empty, to the descriptor of the site at an index.
func (u *Unit) Describe(index int, key, value string) {
	u.sites[index] = string(logformat.Fields(u.sites[index]).Add(key, value))
}

// entered returns the condition that records an entry to a new site.
func (u *Unit) entered(site logformat.Descriptor) string {
	return u.enteredAt(u.site(site), site.Class)
}

func (u *Unit) enteredAt(address string, class logformat.Class) string {
	site := strings.TrimPrefix(address, "&")
	enter := site + ".enter"
	if class == logformat.System {
		enter = "·EnterSystem"
	}
	// Comparing the fields compiles as a test for nil does; comparing the structs loads a zero.
	return site + u.Prefix.Code(".gate.p == (·Word{}).p && "+enter+"(") + address + u.Prefix.Code(").p != (·Word{}).p")
}

// arguments copies each parameter: taking its own address would make closures
// capture it by reference, which can allocate.
func (u *Unit) arguments(file *splice.File, f *scan.Func) string {
	if len(f.Params) == 0 {
		return ""
	}
	u.Messages = true
	u.nameFields(file, f.Params, "Param")
	var labels, copies, names []string
	for i, param := range f.Params {
		labels = append(labels, cmp.Or(param.Name, "_"))
		copies = append(copies, u.Prefix.Code("·Copy")+strconv.Itoa(i+1))
		names = append(names, u.Prefix.field(f.Params, i, "Param"))
	}
	return fmt.Sprintf(" %s := %s; %sArguments(%q, &%s);",
		strings.Join(copies, ", "), strings.Join(names, ", "), u.Prefix, strings.Join(labels, ","), strings.Join(copies, ", &"))
}

func (u *Unit) results(f *scan.Func) string {
	if len(f.Results) == 0 {
		return ""
	}
	u.Messages = true
	var labels, names []string
	for i, result := range f.Results {
		if result.Name == "_" {
			result.Name = ""
		}
		labels, names = append(labels, result.Name), append(names, u.Prefix.Result(f, i))
	}
	return fmt.Sprintf(" defer %sResults(%q, &%s);", u.Prefix, strings.Join(labels, ","), strings.Join(names, ", &"))
}

func (u *Unit) nameResults(file *splice.File, f *scan.Func) {
	if f.BareResult != (scan.Span{}) {
		file.Add(splice.Insert(f.BareResult.Start, "("), splice.Insert(f.BareResult.End, ")"))
	}
	u.nameFields(file, f.Results, "Result")
}

func (u *Unit) nameFields(file *splice.File, fields []scan.Field, role string) {
	for i, field := range fields {
		switch name := u.Prefix.field(fields, i, role); field.Name {
		case "":
			file.Add(splice.Insert(field.Offset, name+" "))
		case "_":
			file.Add(splice.Edit{Start: field.Offset, End: field.Offset + 1, Text: name})
		}
	}
}

// Finish makes f, which is main.main, stamp the end of the log. Call it before Function.
func (u *Unit) Finish(file *splice.File, f *scan.Func) {
	u.Used = true
	file.Add(splice.Insert(f.Body.Start, u.Prefix.Code(" defer ·Finish();")))
}

const handlerDeclaration = `
//go:linkname ·EnterHandler instrument_probe.enterHandler
func ·EnterHandler()
`

// MarkHandler makes the function whose body starts at that offset offer its name to the request that it serves.
func (u *Unit) MarkHandler(file *splice.File, body int) {
	if u.Used = true; !strings.Contains(u.extra, handlerDeclaration) {
		u.extra += handlerDeclaration
	}
	file.Add(splice.Insert(body, u.Prefix.Code(" ·EnterHandler();")))
}
