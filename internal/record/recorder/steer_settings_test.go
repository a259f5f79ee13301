package recorder

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/instrument/instrument/internal/logformat"
)

func inUTF16(text string, bigEndian bool) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		pair := []byte{byte(unit), byte(unit >> 8)}
		if bigEndian {
			slices.Reverse(pair)
		}
		data = append(data, pair...)
	}
	return string(data)
}

func TestEveryWayOfSavingAnINIReadsTheSame(t *testing.T) {
	const plain = "# settings\nINSTRUMENT_LOG=/my logs/😀\nINSTRUMENT_MODE=time\nINSTRUMENT_LIMIT=1.5MB\n"
	want := config{prefix: "/my logs/😀", mode: logformat.Time, limit: 1_500_000}
	for name, saved := range map[string]string{
		"plain":            plain,
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(plain, "\n", "\r"),
		"BOM":              "\ufeff" + plain[len("# settings\n"):],
		"UTF-16LE":         inUTF16("\ufeff"+plain, false),
		"UTF-16BE":         inUTF16("\ufeff"+plain, true),
		"UTF-16, no mark":  inUTF16(plain, false),
		"spaces and tabs":  strings.NewReplacer("=", "\t= ", "\n", " \t\n\t").Replace(plain),
		"no final newline": strings.TrimSpace(plain),
		"Latin-1 comment":  "; r\xe9glages\n" + plain,
		"other settings":   "[Bootstrap]\nUserInstallation=x\n" + plain,
		"quotes":           "INSTRUMENT_LOG=\"/my logs/😀\" # where\nexport INSTRUMENT_MODE='Time'\nINSTRUMENT_LIMIT=1500 kb ; size",
	} {
		got, complaints := resolve([][]setting{parseINI("app.ini", saved)})
		if got != want || len(complaints) > 0 {
			t.Errorf("%s: got %+v, %q", name, got, complaints)
		}
	}
}

func TestMistakesNameThePlaceAndTheCause(t *testing.T) {
	for line, want := range map[string]string{
		"INSTRUMENT_MODE=fast":    `app.ini:2: INSTRUMENT_MODE="fast" is not trace, time, count or baseline; using trace`,
		"INSTRUMENT_LIMIT=1,5GB":  `app.ini:2: INSTRUMENT_LIMIT="1,5GB" is not a size such as 256MB; using 2GB`,
		"INSTRUMENT_LIMIT=10":     `app.ini:2: INSTRUMENT_LIMIT="10" is under the least that a log needs, 64KB; not recording`,
		"INSTRUMENT_LOGS=0":       `app.ini:2: INSTRUMENT_LOGS="0" is not a number of logs, 1 or more; deleting none`,
		"INSTRUMENT_KEEP=all":     `app.ini:2: INSTRUMENT_KEEP="all" is not first, last or slow; using first`,
		"INSTRUMENT_SAMPLE=-1":    `app.ini:2: INSTRUMENT_SAMPLE="-1" is not a rate from 0 to 1000 Hz; not sampling`,
		"instrument_mode=time":    `app.ini:2: instrument_mode has the wrong letter case: write INSTRUMENT_MODE; it is ignored`,
		"INSTRUMENT_MODE=“count”": `app.ini:2: INSTRUMENT_MODE has curly quotes; use straight ones, or none; it is ignored`,
		"INSTRUMENT_MODE time":    `app.ini:2: INSTRUMENT_MODE time has no "="; it is ignored`,
		"INSTRUMENT_MOOD=time":    `app.ini:2: INSTRUMENT_MOOD is not one of INSTRUMENT_LOG, _LOGS, _MODE, _LIMIT, _KEEP, _SLOW, _SAMPLE, _BUDGET and _START; it is ignored`,
	} {
		_, got := resolve([][]setting{parseINI("app.ini", "INSTRUMENT_LOG=p\r\n"+line)})
		if !slices.Equal(got, []string{want}) {
			t.Errorf("%s:\n got %q\nwant %q", line, got, want)
		}
	}
}

func TestTheStrongestSourceWinsForEachSetting(t *testing.T) {
	got, _ := resolve([][]setting{
		{{name: "INSTRUMENT_MODE", value: "count"}},
		{{name: "RTL_LOGFILE", value: "environment"}, {name: "INSTRUMENT_MODE", value: "time"}},
		{{name: "INSTRUMENT_LOG", value: "file"}, {name: "INSTRUMENT_KEEP", value: "last"}},
	})
	if want := (config{prefix: "environment", mode: logformat.Count, limit: logformat.DefaultLimit, keepLast: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOnlyOurArgumentsAreHidden(t *testing.T) {
	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"app", "-env:INSTRUMENT_LOG=p", "-env:HOME=x", "-env:RTL_LOGFILE=", "file", "-env:INSTRUMENT_MODE=time"}
	hideArguments()
	if want := []string{"app", "-env:HOME=x", "file"}; !slices.Equal(os.Args, want) {
		t.Errorf("got %q, want %q", os.Args, want)
	}
}

func FuzzINI(f *testing.F) {
	f.Add("INSTRUMENT_LOG=p\nINSTRUMENT_LIMIT=1.5 GiB\r\nINSTRUMENT_SAMPLE='100hz' # x")
	f.Add(inUTF16("\ufeffRTL_LOGFILE=😀\nINSTRUMENT_LIMIT=999999999999999999TB", true))
	f.Fuzz(func(t *testing.T, data string) {
		c, _ := resolve([][]setting{parseINI("app.ini", data)})
		if c.prefix != "" && (c.limit < logformat.MinLimit || c.sampleHz < 0 || c.sampleHz > logformat.MaxSampleRate || strings.ContainsAny(c.prefix, "\r\n")) {
			t.Errorf("unusable settings %+v", c)
		}
	})
}
