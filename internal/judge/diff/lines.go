package diff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// Lines move between versions, so a rise is judged for a whole function, selected or not,
// and then put down to one of its lines. No gate acts on these figures.

const (
	// A rise is named only if it is leastRise of what the function had, and leastShare of all lines.
	leastRise, leastShare = 0.1, 0.01
	// It must also be so many standard deviations of sampling.
	deviations = 4
	// heapSample is the most bytes that the recorder lets pass between two samples, on average.
	heapSample = 128 << 10
	// With too few runs to judge time, a time must double, and rise by grossShare of all and by grossTime.
	grossShare, grossTime = 0.1, 20e6

	shownRises = 10
)

// A Rise is more CPU time, waiting or allocation in one function, which need not be selected.
type Rise struct {
	Figure string      `json:"figure"` // cpu_ns, wait_ns or bytes
	At     model.Place `json:"at"`     // the line of the new version that gained most
	Change *Change     `json:"change"` // of the whole function
	Gain   float64     `json:"gain"`   // of that line
}

// A lineFigure is one of the costs of a line.
type lineFigure struct {
	key, name string
	kind      table.Kind
	gate      string // whose failures it can place
	of        func(*model.RunLine) int64
	// sample is how much one sample of a process stands for: 0 if the figure is exact, and negative if it is unknown.
	sample func(*model.Process) float64
}

func lineFigures() []lineFigure {
	return []lineFigure{
		{"cpu_ns", "cpu", table.Duration, cpuFlag, func(l *model.RunLine) int64 { return l.CPU }, func(p *model.Process) float64 {
			return 1e9 / float64(cmp.Or(p.SampleHz, -1))
		}},
		{"wait_ns", "wait", table.Duration, "", func(l *model.RunLine) int64 { return l.Blocked }, func(*model.Process) float64 { return 0 }},
		{"bytes", "bytes", table.Bytes, "-max-bytes", func(l *model.RunLine) int64 { return l.Bytes }, func(*model.Process) float64 { return heapSample }},
	}
}

// findRises fills in c.Rises, or says why not.
func (p *pair) findRises(c *Comparison) {
	hasLines := func(s *Side) bool { return s.always(func(p model.Process) bool { return p.HasPlaces }) }
	why := ""
	switch before, after := p.sides[0], p.sides[1]; {
	case !hasLines(after):
		return
	case !hasLines(before):
		why = before.name + " has none"
	case len(c.Benchmarks) > 0 && !p.fixedIterations():
		why = "benchmarks choose their own numbers of iterations; give -benchtime Nx"
	case len(p.doubts)+len(before.badTimes)+len(after.badTimes) > before.doubtsOfProbes+after.doubtsOfProbes:
		why = "a side's figures are in doubt"
	}
	if why != "" {
		c.Notes = append(c.Notes, "Lines are not compared, since "+why+".")
		return
	}
	for _, figure := range lineFigures() {
		c.Rises = append(c.Rises, p.rises(figure)...)
	}
}

// functionCosts are one figure of one function, on one side.
type functionCosts struct {
	byRun  []float64
	byLine map[lineIn]float64 // the mean of the runs
	idle   float64
}

type lineIn struct {
	model.Place
	offset int
}

// costsOf counts a function literal with the function around it, since literals are renumbered.
func (s *Side) costsOf(figure lineFigure) (functions map[string]*functionCosts, whole float64) {
	functions = map[string]*functionCosts{}
	runs := s.timedRuns()
	for i, r := range runs {
		for _, line := range r.Lines {
			value, name := float64(figure.of(&line))/r.divisor(), literalNumber.ReplaceAllString(strings.TrimSuffix(line.Function, oldMark), "")
			if value == 0 {
				continue
			}
			if functions[name] == nil {
				functions[name] = &functionCosts{byRun: make([]float64, len(runs)), byLine: map[lineIn]float64{}}
			}
			f, share := functions[name], value/float64(len(runs))
			f.byRun[i] += value
			f.byLine[lineIn{line.Place, line.Offset}] += share
			if figure.key == "wait_ns" && line.Idle {
				f.idle += share
			} else {
				whole += share
			}
		}
	}
	return functions, whole
}

// coarsestSample returns what a sample may stand for, and false if some process has too few to compare.
func (p *pair) coarsestSample(figure lineFigure) (sample float64, ok bool) {
	for _, process := range p.processes() {
		if process.Timed() && figure.sample(&process) < 0 {
			return 0, false
		}
		sample = max(sample, figure.sample(&process))
	}
	// The old side's sampler may have stood aside for the program's own profile.
	return sample, figure.key != "cpu_ns" || !slices.ContainsFunc(p.sides[0].reports, func(r *model.Report) bool {
		return r.Profile != nil && r.Profile.UnsampledCPU.Value > r.Profile.CPU.Value+int64(len(r.Processes))*grossTime
	})
}

func (p *pair) rises(figure lineFigure) (rises []Rise) {
	sample, ok := p.coarsestSample(figure)
	if !ok {
		return nil
	}
	before, _ := p.sides[0].costsOf(figure)
	after, whole := p.sides[1].costsOf(figure)
	runs := [2]int{len(p.sides[0].timedRuns()), len(p.sides[1].timedRuns())}
	var changes []*Change
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old, later := cmp.Or(before[name], &functionCosts{byRun: make([]float64, runs[0])}), after[name]
		c := newChange(old.byRun, later.byRun)
		if c.New.Median < leastShare*whole || later.idle > c.New.Median/2 || !p.sides[1].keepsLinesOf(name) {
			continue
		}
		// The number of samples is about Poisson, and a median varies more than a mean.
		noise := math.Sqrt(math.Pi / 2 * sample / p.typical * (c.Old.Median/float64(runs[0]) + c.New.Median/float64(runs[1])))
		c.floor, c.divided = max(deviations*noise, leastRise*c.Old.Median, leastShare*whole), p.unit != ""
		at, gain := mostGained(old.byLine, later.byLine)
		rises, changes = append(rises, Rise{figure.key, at, c, gain}), append(changes, c)
	}
	p.judgeRises(figure, changes, whole)
	rises = slices.DeleteFunc(rises, func(r Rise) bool { return !r.Change.Significant || r.Change.delta() <= r.Change.floor })
	slices.SortStableFunc(rises, func(a, b Rise) int { return cmp.Compare(b.Change.delta(), a.Change.delta()) })
	return rises
}

func (p *pair) judgeRises(figure lineFigure, changes []*Change, whole float64) {
	for _, c := range changes {
		switch {
		case figure.kind == table.Bytes:
			c.judgeCount(len(changes))
		case !c.hasEnoughRuns():
			c.Significant = slices.Min(c.after) > 2*slices.Max(c.before) && c.delta() > max(grossShare*whole, grossTime/p.typical)
		default:
			// A wait that is a sliver of the run matters to nobody, even if there is no other.
			c.floor = max(c.floor, leastTime/p.typical, leastShare*p.elapsed.Old.Median*p.sides[0].busyShare())
		}
	}
	if figure.kind != table.Bytes {
		judgeTimes(changes, len(lineFigures()))
	}
}

// keepsLinesOf applies the filters on names and owners to any function.
func (s *Side) keepsLinesOf(name string) bool {
	site := &model.Site{Name: name, Package: names.Package(name), Project: names.PackageName(names.Package(name))}
	for _, report := range s.reports {
		if i := slices.IndexFunc(report.Functions, func(f model.Function) bool { return f.Name == name }); i >= 0 {
			site = report.Functions[i].Site
		}
	}
	named, _ := s.byName.Keeps(site) // reading the side has reported any error
	owned, _ := s.byOwner.Keeps(site)
	return named && owned
}

// mostGained pairs a function's old lines with its new ones, in order, so that as much of the old cost as
// possible is found again at lines that cost about the same. It returns the new line with the most cost beyond its partner's.
func mostGained(before, after map[lineIn]float64) (at model.Place, gain float64) {
	// Where costs are alike, a line is more likely to have kept its place in the function.
	const moved = 0.9
	inOrder := func(a, b lineIn) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Function, b.Function))
	}
	old, later := slices.SortedFunc(maps.Keys(before), inOrder), slices.SortedFunc(maps.Keys(after), inOrder)
	found := make([][]float64, len(old)+1) // by how many old and new lines are paired up
	for i := range found {
		found[i] = make([]float64, len(later)+1)
		for j := 1; i > 0 && j <= len(later); j++ {
			was, is := before[old[i-1]], after[later[j-1]]
			shared := min(was, is) * min(was, is) / max(was, is)
			if old[i-1].offset != later[j-1].offset {
				shared *= moved
			}
			found[i][j] = max(found[i-1][j], found[i][j-1], found[i-1][j-1]+shared)
		}
	}
	gain = math.Inf(-1)
	for i, j := len(old), len(later); j > 0; j-- {
		for i > 0 && found[i][j] == found[i-1][j] {
			i--
		}
		own := after[later[j-1]]
		if i > 0 && found[i][j] != found[i][j-1] {
			own, i = own-before[old[i-1]], i-1
		}
		if own >= gain {
			at, gain = later[j-1].Place, own
		}
	}
	return at, gain
}

// placeOf returns words that end a failure's reason, if the function's own lines show where it rose.
func (c *Comparison) placeOf(gate, function string) string {
	for _, figure := range lineFigures() {
		if figure.gate != gate && (gate != "-max-time" || figure.kind != table.Duration) && (gate != "-max-allocs" || figure.kind != table.Bytes) {
			continue
		}
		if i := slices.IndexFunc(c.Rises, func(r Rise) bool { return r.Figure == figure.key && r.At.Function == function }); i >= 0 {
			return fmt.Sprintf("; its %s rose most at %v", figure.name, c.Rises[i].At)
		}
	}
	return ""
}

func (c *Comparison) riseTables(layout Layout) (tables []*table.Table) {
	for _, figure := range lineFigures() {
		rises := lists.Where(c.Rises, func(r Rise) bool { return r.Figure == figure.key })
		if len(rises) == 0 {
			continue
		}
		t := &table.Table{View: "diff", Title: "Where " + figure.name + " rose", Columns: []table.Column{
			{Name: "old " + figure.name, Kind: figure.kind}, {Name: "new " + figure.name, Kind: figure.kind}, {Name: "change", Kind: table.Change},
			{Name: "at the line", Kind: figure.kind}, {Name: "name", Kind: table.Name},
		}}
		shown := rises
		if !layout.All || layout.Top > 0 {
			shown = model.First(cmp.Or(layout.Top, shownRises), rises)
		}
		for _, r := range shown {
			t.Add(figureCell(r.Change.Old.Median), figureCell(r.Change.New.Median), ratioCell(r.Change), table.Int(int64(r.Gain)), table.String(r.At.String()))
		}
		note := "Old and new are of the whole function, selected or not; the line is the new version's that gained most."
		if figure.key != "wait_ns" {
			note += " These are estimates from samples."
		}
		if figure.kind == table.Duration && !rises[0].Change.hasEnoughRuns() {
			note += " With so few runs, only what doubled is shown."
		}
		if t.Notes = []string{note}; len(shown) < len(rises) {
			t.Notes = append(t.Notes, fmt.Sprintf("-all shows %s.", table.Plural(len(rises)-len(shown), "more function")))
		}
		tables = append(tables, t)
	}
	return tables
}
