package parquet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/rows"
)

// noPartition is Hive's name for the folder of a null.
const noPartition = "__HIVE_DEFAULT_PARTITION__"

// PartitionPath returns where the export of one log belongs in a folder: under the day on which its
// process began, in UTC, and its host. The name depends on the process alone, not on where its log lies.
func PartitionPath(one *engine.Analysis) string {
	s, day := one.Selection().Sources[0], noPartition
	if !s.Start.IsZero() {
		day = s.Start.UTC().Format(time.DateOnly)
	}
	// Engines undo percent escapes, but do not all take a plus for a space.
	host := strings.ReplaceAll(url.QueryEscape(validText(s.Host)), "+", "%20")
	return filepath.Join("day="+day, "host="+cmp.Or(host, noPartition), fmt.Sprintf("%d-%s.parquet", s.PID, rows.Identity(s)))
}

// IsExported reports whether the file at path holds all that Write would put there: it was
// made with the same options, from this log or from a later copy of it.
func IsExported(one *engine.Analysis, path string) bool {
	old, err := readOrigin(path)
	now := originOf(one)
	return err == nil && slices.Equal(old.Options, now.Options) &&
		(old.Calls > now.Calls || old.Calls == now.Calls && (old.Ended || !now.Ended && !old.Live) && (!old.Damaged || now.Damaged))
}

// originKey is the key of the origin in a file's metadata.
const originKey = "instrument.origin"

// An origin says what a file was made from.
type origin struct {
	Options []string `json:"options"`
	Calls   int64    `json:"calls"`
	Ended   bool     `json:"ended"`
	Live    bool     `json:"live"`
	Damaged bool     `json:"damaged"`
}

func originOf(a *engine.Analysis) origin {
	options := a.Options()
	o := origin{Options: options.Flags(), Ended: true}
	for _, pattern := range slices.Concat(options.Include, options.Exclude) {
		o.Options = append(o.Options, pattern.String()) // Flags has only the name of a file of them
	}
	o.Options = append(o.Options, fmt.Sprintf("-raw=%t -top=%d -sort=%s -slowest=%d -band=%g -by=%s",
		options.Raw, options.Top, options.Sort, options.Slowest, options.Band, options.By))
	for _, p := range a.Processes() {
		o.Calls, o.Ended, o.Live, o.Damaged = o.Calls+p.Calls, o.Ended && p.Ended, o.Live || p.Live, o.Damaged || p.Damaged
	}
	return o
}

func (o origin) String() string {
	text, _ := json.Marshal(o) // it holds nothing that cannot be
	return string(text)
}

func readOrigin(path string) (o origin, err error) {
	file, err := os.Open(path)
	if err != nil {
		return o, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return o, err
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return o, err
	}
	text, _ := opened.Lookup(originKey)
	err = json.Unmarshal([]byte(text), &o)
	return o, err
}
