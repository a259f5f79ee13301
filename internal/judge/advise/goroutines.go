package advise

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/spill/spool"
)

// pageSize is how many bytes a goroutineTable takes at a time. One growing slice would be copied again and again.
const pageSize = 1 << 16

// A goroutineTable holds the records of GOROUTINES in some tens of bytes each,
// since there may be millions. A field is decoded when a rule asks for it.
type goroutineTable struct {
	read  bool
	pages []*goroutinePage
	count int

	texts  []starlark.Value // names and origins, each once
	places map[any]int64    // in texts, of a site or a go statement
}

// A goroutinePage holds records as varints: the fields in the order of
// goroutineFields, and then four numbers for each function.
type goroutinePage struct {
	table   *goroutineTable
	data    []byte
	offsets []int32
}

// goroutineFields has "functions" last, and its number says how many follow.
var goroutineFields = []string{"id", "parent", "origin", "start", "end", "traced", "system_time", "cpu", "wait", "allocs", "bytes", "functions"}

// notMeasured stands for a figure that the log does not hold.
const notMeasured = -1

func stored(f model.Figure) int64 {
	if !f.Measured {
		return notMeasured
	}
	return f.Value
}

func (t *goroutineTable) add(g model.Goroutine) error {
	if len(t.pages) == 0 || len(t.pages[len(t.pages)-1].data) > pageSize-256 {
		t.pages = append(t.pages, &goroutinePage{table: t, data: make([]byte, 0, pageSize)})
	}
	page := t.pages[len(t.pages)-1]
	page.offsets, t.count = append(page.offsets, int32(len(page.data))), t.count+1
	var origin any
	if g.Origin != nil {
		origin = g.Origin.Asker()
	}
	var usage model.Usage
	for i := range g.Functions {
		model.AddUsage(&usage, &g.Functions[i].Usage)
	}
	page.data = spool.AppendInts(page.data, int64(g.ID), int64(g.Parent), t.place(origin, func() starlark.Value { return originText(g.Origin) }),
		g.Start, g.End, g.Traced, stored(g.SystemTime),
		stored(usage.CPU()), stored(usage.Wait()), stored(usage.SelfAllocs), stored(usage.SelfBytes), int64(len(g.Functions)))
	for i := range g.Functions {
		f := &g.Functions[i]
		page.data = spool.AppendInts(page.data, t.place(f.Site, func() starlark.Value { return starlark.String(f.Name) }), f.Calls.Value, f.Total.Value, f.Self.Value)
	}
	return nil
}

func (t *goroutineTable) place(key any, text func() starlark.Value) int64 {
	place, ok := t.places[key]
	if !ok {
		if t.places == nil {
			t.places = map[any]int64{}
		}
		place = int64(len(t.texts))
		t.texts, t.places[key] = append(t.texts, text()), place
	}
	return place
}

func (t *goroutineTable) list() starlark.Value {
	records, values := make([]goroutineRecord, 0, t.count), make([]starlark.Value, 0, t.count)
	for _, page := range t.pages {
		for _, offset := range page.offsets {
			records = append(records, goroutineRecord{page, offset})
			values = append(values, &records[len(records)-1])
		}
	}
	return starlark.NewList(values)
}

// A goroutineRecord behaves as a frozen plainRecord with the same fields.
type goroutineRecord struct {
	page   *goroutinePage
	offset int32
}

func (r *goroutineRecord) Attr(name string) (starlark.Value, error) {
	data, texts := spool.Ints(r.page.data[r.offset:]), r.page.table.texts
	for _, field := range goroutineFields {
		n := data.Next()
		if field != name {
			continue
		}
		switch name {
		case "id", "parent":
			return starlark.MakeUint64(uint64(n)), nil
		case "origin":
			return texts[n], nil
		case "allocs", "bytes":
			return measured(integer, model.Figure{Value: n, Measured: n != notMeasured}), nil
		case "system_time", "cpu", "wait":
			return measured(seconds, model.Figure{Value: n, Measured: n != notMeasured}), nil
		case "functions":
			functions := make([]starlark.Value, n)
			for i := range functions {
				functions[i] = starlark.Tuple{texts[data.Next()], integer(data.Next()), seconds(data.Next()), seconds(data.Next())}
			}
			list := starlark.NewList(functions)
			list.Freeze()
			return list, nil
		}
		return seconds(n), nil
	}
	return r.whole().Attr(name) // for its error
}

func (r *goroutineRecord) whole() plainRecord {
	fields := starlark.StringDict{}
	for _, name := range goroutineFields {
		fields[name], _ = r.Attr(name) // it knows these names
	}
	return record("goroutine", fields)
}

func (r *goroutineRecord) AttrNames() []string   { return r.whole().AttrNames() }
func (r *goroutineRecord) String() string        { return r.whole().String() }
func (r *goroutineRecord) Hash() (uint32, error) { return r.whole().Hash() }
func (r *goroutineRecord) Type() string          { return "struct" }
func (r *goroutineRecord) Truth() starlark.Bool  { return true }
func (r *goroutineRecord) Freeze()               {}

func (r *goroutineRecord) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return r.whole().CompareSameType(op, other, depth)
}

func (r *goroutineRecord) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	return r.whole().Binary(op, other, side)
}
