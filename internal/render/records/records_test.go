package records_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/readback"
	"github.com/instrument/instrument/internal/render/records"
)

func messages(texts ...string) *tracetest.Log {
	log := tracetest.NewLog(7)
	g := log.Go(1, 0)
	for _, text := range texts {
		g.Message(5, text)
	}
	return log
}

func TestJSONLKeepsTextAndHoldsNoControls(t *testing.T) {
	line := readback.Export(t, records.WriteJSONL, views.Options{}, messages(readback.Hostile+`\`))
	var record struct{ Message string }
	if err := json.Unmarshal(line, &record); err != nil || record.Message != strings.ToValidUTF8(readback.Hostile, "\ufffd")+`\` {
		t.Errorf("got %q, error %v", record.Message, err)
	}
	if bytes.ContainsFunc(bytes.TrimSuffix(line, []byte("\n")), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
		t.Errorf("%q would steer a terminal", line)
	}
}

func TestCSVHoldsNoFormulasOrControls(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(1)": "'@SUM(1)", "\t=1": "'\t=1", "\r=1": `'\r=1`, "  =1": "'  =1",
		"a=b": "a=b", " ": " ", "a,\"b\"\nc": "a,\"b\"\nc", "\x1b[31m\u009b\xff": `\x1b[31m\u009b\xff`,
	} {
		rows, err := csv.NewReader(bytes.NewReader(readback.Export(t, records.WriteCSV, views.Options{}, messages(text)))).ReadAll()
		if err != nil || len(rows) != 2 || rows[0][9] != "message" || rows[1][9] != want {
			t.Errorf("%q: got %q, error %v; want %q", text, rows, err, want)
		}
	}
}

func TestRefusesToLeaveOutCallsThatHaveNoStamps(t *testing.T) {
	other := tracetest.NewLog(8)
	other.Info.Mode = "time"
	if _, err := readback.Try(records.WriteCSV, views.Options{}, messages("x"), other); err == nil || !strings.HasPrefix(err.Error(), "test_8.log: the csv format needs time stamps") {
		t.Errorf("got %v", err)
	}
	other.Info.Mode = "baseline"
	if out := readback.Export(t, records.WriteJSONL, views.Options{}, messages("x"), other); bytes.Count(out, []byte("\n")) != 1 {
		t.Errorf("got %s", out)
	}
}
