package html

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/sourcesums"
	"github.com/instrument/instrument/internal/table"
)

// ViewerOptions say what a [Viewer] shows.
type ViewerOptions struct {
	// Open opens the logs, which the viewer then closes. It is called again to follow a live
	// process. If quickly is set, it may leave events unchecked as [engine.OpenFor] does.
	Open func(quickly bool) (*engine.Analysis, error)
	// Page, if set, says what the page holds besides the analysis.
	Page func(*engine.Analysis) Options
	// Source, if set, returns the Go file that the log at a path calls by this name.
	Source func(ctx context.Context, log, file string) (sourcesums.File, error)
}

// A Viewer is an http.Handler for a report's page that reads the logs as it is zoomed.
// It answers whoever asks, so its server must decide who may.
type Viewer struct {
	options ViewerOptions
	scale   timeline.Scale
	ctx     context.Context
	stop    context.CancelFunc
	work    sync.WaitGroup
	began   time.Time
	first   chan struct{} // closed once the logs have first been read

	mu       sync.Mutex
	current  *edition
	older    []*edition      // still answer, for pages that hold them or have yet to learn of the current one
	wasLive  map[string]bool // by the path of a process's log
	editions int
	busy     bool      // an edition is being made
	rested   time.Time // when the next may be begun
	failure  error     // of the last one
}

// An edition is the logs as they were opened once, and a page of them. What it shows does not change.
type edition struct {
	number   int
	analysis *engine.Analysis
	survey   *timeline.Survey // nil if there are no time stamps
	model    *pageModel
	page     []byte
	users    *sync.WaitGroup // of the analysis
	held     time.Time       // when a page last said that it stays with this edition; guarded by Viewer.mu
}

// NewViewer returns as soon as the logs are open, and reads them in the background until it is closed.
func NewViewer(options ViewerOptions) (*Viewer, error) {
	return newViewer(options, timeline.StandardScale())
}

func newViewer(options ViewerOptions, scale timeline.Scale) (*Viewer, error) {
	v := &Viewer{options: options, scale: scale, began: time.Now(), first: make(chan struct{}), busy: true, wasLive: map[string]bool{}}
	draft, err := v.open(true)
	if err != nil {
		return nil, err
	}
	v.ctx, v.stop = context.WithCancel(context.Background())
	v.publish(draft)
	v.work.Go(func() {
		defer close(v.first)
		v.renew(draft)
	})
	return v, nil
}

// Close stops the reading, waits for requests under way, and closes the logs.
func (v *Viewer) Close() error {
	v.mu.Lock()
	v.stop()
	v.mu.Unlock()
	v.work.Wait()
	v.dropOlder(0)
	v.work.Wait()
	return v.current.close()
}

func (e *edition) close() error {
	e.users.Wait()
	return e.analysis.Logs().Close()
}

// open returns a draft: an edition with no figures but the counts, for which no event is read.
func (v *Viewer) open(quickly bool) (*edition, error) {
	a, err := v.options.Open(quickly)
	if err != nil {
		return nil, err
	}
	e := &edition{analysis: a, users: new(sync.WaitGroup)}
	if a.Traced() {
		e.survey, err = timeline.NewSurvey(a.Selection().Input, timelineQuery(a, true), v.scale)
	}
	if err == nil {
		err = e.render(draftOf(a), Options{}, hasCounts)
	}
	if err != nil {
		_ = e.close()
		return nil, err
	}
	return e, nil
}

func draftOf(a *engine.Analysis) *gathered {
	sel := a.Selection()
	counts := make([]int64, len(sel.Sites))
	for _, s := range sel.Sources {
		for i := range s.Totals {
			counts[s.SiteIndex[i]] += s.Totals[i].Calls
		}
	}
	g := &gathered{report: &model.Report{}, document: &table.Document{Title: sel.Programs(), Warnings: a.Warnings()}}
	for i, site := range sel.Sites {
		if counts[i] > 0 && sel.Traits[i].Shown {
			calls := model.Figure{Value: counts[i], Measured: true}
			g.report.Functions = append(g.report.Functions, model.Function{Site: site, Figures: model.Figures{Calls: calls}})
		}
	}
	return g
}

// A stage says how much of its page an edition has.
type stage int

const (
	hasCounts stage = iota
	hasTables
	hasAll
)

func (e *edition) render(g *gathered, options Options, stage stage) error {
	p := newReportPage(e.analysis, g)
	e.model, p.Served = p.Model, true
	e.model.Draft, e.model.Partial = stage == hasCounts, stage != hasAll
	e.model.Live = slices.ContainsFunc(e.analysis.Processes(), func(p model.Process) bool { return p.Live })
	if e.survey != nil {
		p.addTimelineTab()
		e.model.numberAll(e.analysis.Selection())
		e.model.Timeline = e.survey.Blank()
	}
	switch stage {
	case hasCounts:
		e.model.Functions = 0
	case hasTables:
		p.Notes = append(p.Notes, "The logs are still being read for findings.")
	}
	p.addOtherTabs(e.analysis, g, options)
	var out bytes.Buffer
	err := p.write(&out, servedScript())
	e.page = out.Bytes()
	return err
}

// complete reads the logs of a draft: first for the survey, so that zooming is soon quick, and then for the tables.
// If the draft is on show and the logs are large, the tables are published before the advice, which can take far longer.
func (v *Viewer) complete(draft *edition, onShow bool) (*edition, error) {
	if draft.survey != nil {
		if err := draft.survey.Fill(v.ctx); err != nil {
			return nil, err
		}
	}
	var options Options
	if v.options.Page != nil {
		options = v.options.Page(draft.analysis)
	}
	first, inStages := options, onShow && options.Advise != nil && time.Since(v.began) > patience
	if inStages {
		first.Advise = nil
	}
	g, err := gather(v.ctx, draft.analysis, first, nil)
	if err != nil {
		return nil, err
	}
	if inStages {
		tables := &edition{analysis: draft.analysis, survey: draft.survey, users: draft.users}
		if err := tables.render(g, options, hasTables); err != nil {
			return nil, err
		}
		v.publish(tables)
		if g.advice, err = options.Advise(v.ctx); err != nil {
			return nil, err
		}
	}
	whole := &edition{analysis: draft.analysis, survey: draft.survey, users: draft.users}
	return whole, whole.render(g, options, hasAll)
}

// renew completes the draft on show, if one is given, or else opens the logs anew.
func (v *Viewer) renew(draft *edition) {
	v.dropOlder(maxHeld)
	began := time.Now()
	var whole *edition
	var err error
	if draft != nil {
		whole, err = v.complete(draft, true)
	}
	// Logs that were opened quickly may turn out to be damaged.
	if whole == nil && v.ctx.Err() == nil {
		v.dropOlder(maxHeld)
		if draft, err = v.open(false); err == nil {
			if whole, err = v.complete(draft, false); err != nil {
				_ = draft.close()
			}
		}
	}
	if whole != nil && err == nil {
		v.publish(whole)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	// Following a large log must not take a whole core from the process that writes it.
	v.busy, v.failure, v.rested = false, err, time.Now().Add(time.Since(began))
}
