package sheet

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/need"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/readback"
)

const hostileCell = "=1+1;<b>&\"é世😀\"  _x0041_" + `\t\x1b[31m\x00\u009b\u202e\uffff\xff\r` + "\n{ a : b"

func demo() *tracetest.Log {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Enter(1e6, "main.main").Enter(2e6, "=HYPERLINK(1)").Message(2e6+1, readback.Hostile).Message(3e6, " 007 ").Exit(3.5e6).Exit(1234567890123)
	log.Go(5, 1).Call(4e6, 4e6+25, "chart.Draw")
	return log
}

func demoCalls() [][]any {
	return [][]any{
		{"time (ms)", "duration (ms)", "level", "owner", "name", "message"},
		{1.0, 1234566.890123, 0.0, "main (ann)", "main.main"},
		{2.0, 1.5, 1.0, "=HYPERLINK(1) (ann)", "=HYPERLINK(1)"},
		{2.000001, nil, 2.0, "=HYPERLINK(1) (ann)", "| =HYPERLINK(1)", hostileCell},
		{3.0, nil, 2.0, "=HYPERLINK(1) (ann)", "| =HYPERLINK(1)", " 007 "},
	}
}

func expectSheets(t *testing.T, sheets []readback.Sheet, want ...string) {
	t.Helper()
	var got []string
	for _, s := range sheets {
		got = append(got, s.Name)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got sheets %q, want %q", got, want)
	}
}

func expectDemo(t *testing.T, sheets []readback.Sheet) {
	t.Helper()
	expectSheets(t, sheets, "Overview", "g1 calls", "g1 functions", "g5 calls", "g5 functions", "functions")
	if got := sheets[1].Rows[:len(demoCalls())]; !reflect.DeepEqual(got, demoCalls()) {
		t.Errorf("got\n%#v\nwant\n%#v", got, demoCalls())
	}
	if got := sheets[4].Records()[0]; got["calls"] != 1.0 || got["total (ms)"] != 0.000025 || got["self%"] != 1.0 {
		t.Errorf("got %v", got)
	}
}

func TestTextStaysTextAndNumbersAreNumbers(t *testing.T) {
	ods := readback.Export(t, WriteODS, views.Options{}, demo())
	if !bytes.HasPrefix(ods[30:], []byte("mimetype"+odsType)) {
		t.Errorf("the file does not start with its type: %q", ods[:90])
	}
	expectDemo(t, readback.ODS(t, ods))
	expectDemo(t, readback.XLSX(t, readback.Export(t, WriteXLSX, views.Options{}, demo())))
}

// Calc drops panes when it converts a file, so TestLibreOffice cannot see them.
func TestHeadersAreFrozen(t *testing.T) {
	settings := readback.Part(t, readback.Export(t, WriteODS, views.Options{}, demo()), "settings.xml")
	if frozen := bytes.Count(settings, []byte(`"VerticalSplitMode" config:type="short">2<`)); frozen != 6 {
		t.Errorf("%d of 6 sheets have a frozen header", frozen)
	}
	file := openXLSX(t, readback.Export(t, WriteXLSX, views.Options{}, demo()))
	for _, name := range file.GetSheetList() {
		if panes, err := file.GetPanes(name); err != nil || !panes.Freeze || panes.YSplit != 1 {
			t.Errorf("%s has panes %+v, error %v", name, panes, err)
		}
	}
}

func openXLSX(t *testing.T, data []byte) *excelize.File {
	file, err := excelize.OpenReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

// TestLibreOffice has Calc open each workbook and save what it understood.
func TestLibreOffice(t *testing.T) {
	if testing.Short() {
		t.Skip("starts LibreOffice")
	}
	need.Program(t, "soffice")
	folder := t.TempDir()
	inputs := map[string]readback.Writer{"a.ods": WriteODS, "b.xlsx": WriteXLSX}
	for name, write := range inputs {
		if err := os.WriteFile(filepath.Join(folder, name), readback.Export(t, write, views.Options{}, demo()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	settings := url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(folder, "settings"))}
	calc := exec.Command("soffice", "-env:UserInstallation="+settings.String(), "--headless", "--convert-to", "xlsx", "--outdir", "saved", "a.ods", "b.xlsx")
	calc.Dir = folder
	if out, err := calc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, name := range []string{"a.xlsx", "b.xlsx"} {
		t.Run(name, func(t *testing.T) {
			saved, err := os.ReadFile(filepath.Join(folder, "saved", name))
			if err != nil {
				t.Fatal(err)
			}
			expectDemo(t, readback.XLSX(t, saved))
			expectLooks(t, openXLSX(t, saved))
		})
	}
}

func expectLooks(t *testing.T, file *excelize.File) {
	indent := func(cell string) int {
		id, _ := file.GetCellStyle("g1 calls", cell)
		style, _ := file.GetStyle(id)
		return style.Alignment.Indent
	}
	shown, _ := file.GetCellValue("g1 calls", "B2")
	width, _ := file.GetColWidth("g1 calls", "B")
	if shown != "1,234,566.890" || width < float64(len(shown)) || indent("E2") >= indent("E3") || indent("E3") >= indent("E4") {
		t.Errorf("%q in width %v; indents %d, %d, %d", shown, width, indent("E2"), indent("E3"), indent("E4"))
	}
}

func within(t *testing.T, most limits, options views.Options, log trace.Log) []readback.Sheet {
	return readback.ODS(t, readback.Export(t, func(ctx context.Context, w io.Writer, a *engine.Analysis) error {
		sheets, err := layOut(ctx, a, most)
		if err != nil {
			return err
		}
		return writeODS(ctx, w, sheets)
	}, options, log))
}

func expectSaid(t *testing.T, overview readback.Sheet, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(overview.Rows), phrase) {
			t.Errorf("the overview does not say %q: %q", phrase, overview.Rows)
		}
	}
}

func TestLimitsKeepTheBusiestAndAreSaid(t *testing.T) {
	log := tracetest.NewLog(7)
	for i, calls := range []int64{2, 30, 1, 4} {
		g := log.Go(uint64(i+1), 0)
		for j := range calls {
			g.Call(10*j, 10*j+5, fmt.Sprint("main.f", j%12))
		}
	}
	most := limits{rows: 11, sheets: 6, totalSheets: 2, goroutines: 3, stamps: 12}
	for all, listed := range map[bool]int{true: 10, false: 8} {
		sheets := within(t, most, views.Options{All: all, Views: []string{"calls", "functions", "owners"}}, log)
		expectSheets(t, sheets, "Overview", "g2 calls", "g2 functions", "g4 calls", "g4 functions", "functions")
		expectSaid(t, sheets[0], "Only the 2 busiest goroutines", "The last 1 tables are left out", "Only the first 10 of 12 rows fit",
			fmt.Sprintf("Only the first %d stamps fit; %d more are left out", listed, 30-listed))
		if len(sheets[1].Rows) != listed+1 || len(sheets[2].Rows) != most.rows || len(sheets[3].Rows) != 5 {
			t.Errorf("sheets have %d, %d and %d rows", len(sheets[1].Rows), len(sheets[2].Rows), len(sheets[3].Rows))
		}
	}

	most = formatLimits()
	most.goroutines = 1
	sheets := within(t, most, views.Options{}, log)
	expectSheets(t, sheets, "Overview", "g2 calls", "g2 functions", "functions")
	expectSaid(t, sheets[0], "at most 1 goroutines have sheets; -all allows 4,950", "The totals include the other 3")
	if sheets = within(t, most, views.Options{All: true}, log); len(sheets) != 10 {
		t.Errorf("-all gives %d sheets", len(sheets))
	}
}

func TestLongTextIsCutAndSaid(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Message(1, "x"+strings.Repeat("😀", maxCellLength))
	sheets := within(t, formatLimits(), views.Options{}, log)
	text := sheets[1].Records()[0]["message"].(string)
	if units := len(utf16.Encode([]rune(text))); units != maxCellLength-1 || !strings.HasSuffix(text, "😀…") {
		t.Errorf("the cell has %d units, and ends in %q", units, text[len(text)-9:])
	}
	expectSaid(t, sheets[0], "The text in 1 of the cells is cut")
}

func TestSheetNames(t *testing.T) {
	b, long := &book{taken: map[string]bool{}}, strings.Repeat("n", 40)
	for _, c := range [][2]string{{"a/b:[c]'", "a_b__c__"}, {"A_B__C__", "A_B__C__ 2"}, {long, long[:30] + "…"}, {long, long[:28] + "… 2"}} {
		if got := b.uniqueName(c[0]); got != c[1] {
			t.Errorf("%q became %q, want %q", c[0], got, c[1])
		}
	}
}

func TestSystemSamplesAndTransactionsHaveSheets(t *testing.T) {
	log := tracetest.NewLog(7)
	read := log.Describe(trace.Site{Name: "os.ReadFile", Package: "os", Project: "os", Class: trace.System})
	for i := range int64(10) {
		log.Go(uint64(i+1), 0).Enter(0, "main.serve").Open(1e6, trace.Enter, read).Exit((1 + i*i) * 1e6).Exit((2 + i*i) * 1e6)
	}
	log.Info.Build.System = true
	log.Sample(0, 4, trace.Location{Function: "main.serve", File: "main.go", Line: 3})
	options := views.Options{Views: []string{"system", "samples", "transactions"}, Slowest: 1, Filter: calls.Filter{Roots: []string{"serve"}}}
	sheets := readback.XLSX(t, readback.Export(t, WriteXLSX, options, log))
	expectSheets(t, sheets, "Overview", "application and system time", "system calls", "system calls by caller", "system by function", "system by goroutine",
		"samples", "samples by line", "transactions", "transaction bands", "slowest against median", "slowest 1")
	system, sampled, excess := sheets[2].Records()[0], sheets[6].Records()[0], sheets[10].Records()[0]
	if system["time (ms)"] != 285.0 || sampled["samples"] != 4.0 || excess["function"] != "os.ReadFile" || excess["extra (ms)"] != 65.0 {
		t.Errorf("got %v, %v and %v", system, sampled, excess)
	}
}
