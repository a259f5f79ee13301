package records

import (
	"context"
	"io"
	"strings"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/render/text"
)

// WriteCSV writes a header and one row a record. Text that a spreadsheet would
// run as a formula gets an apostrophe before it.
func WriteCSV(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	names := columnNames(a)
	s := syntax{format: "csv", header: strings.Join(names, ",") + "\n", end: "\n", text: appendCSV}
	for i := 1; i < len(names); i++ {
		s.before[i] = ","
	}
	return write(ctx, w, a, s)
}

func appendCSV(line []byte, s string) []byte {
	if s == "" {
		return line
	}
	// Spreadsheets can be told to trim spaces first.
	if trimmed := strings.TrimLeft(s, " "); trimmed != "" && strings.IndexByte("=+-@\t\r", trimmed[0]) >= 0 {
		s = "'" + s
	}
	// Some locales split at semicolons, where a formula could then begin.
	if s = text.EscapeCell(s); !strings.ContainsAny(s, ",;\"\t\n") && s[0] != ' ' && s[len(s)-1] != ' ' {
		return append(line, s...)
	}
	return append(append(append(line, '"'), strings.ReplaceAll(s, `"`, `""`)...), '"')
}
