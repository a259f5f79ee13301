package records

import (
	"context"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/instrument/instrument/internal/analysis/engine"
)

// WriteJSONL writes one JSON object a line. Every object has every key.
func WriteJSONL(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	s := syntax{format: "jsonl", end: "}\n", unknown: "null", quote: `"`, text: appendJSON}
	for i, name := range columnNames(a) {
		s.before[i] = `,"` + name + `":`
	}
	s.before[0] = "{" + s.before[0][1:]
	return write(ctx, w, a, s)
}

// appendJSON also escapes the controls that JSON allows but a terminal obeys.
func appendJSON(line []byte, s string) []byte {
	line = append(line, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			line = append(line, '\\', byte(r))
		case r == '\n':
			line = append(line, `\n`...)
		case unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			line = fmt.Appendf(line, `\u%04x`, r)
		default:
			line = utf8.AppendRune(line, r)
		}
	}
	return append(line, '"')
}
