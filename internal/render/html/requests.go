package html

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/analysis/critical"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/sourcesums"
)

const (
	// patience is how long the first page waits for its figures, which spares a small log its draft.
	patience   = time.Second
	maxRequest = 4 << 20 // bytes
	pathPieces = 2000    // about the most that a critical path is cut into
)

// A question is the JSON body of a request. Each kind uses some of its fields.
type question struct {
	Edition      int // the one that the page shows; Site, Calls and Marks are numbers of its sites
	Follow, Hold bool
	Stamp        stamp
	From, To     int64
	Site         int
	Call         timeline.Hit

	Calls, Marks []int
	Text         string
	Backward     bool

	Bin   int // of the route that Text names
	After request
}

var errBadQuestion = errors.New("the request names nothing in these logs")

// ServeHTTP serves the page at "/", and answers its script beside it.
func (v *Viewer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/" && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		v.servePage(w, r)
		return
	}
	answer := map[string]func(context.Context, *edition, *question) (any, error){
		"/status": func(_ context.Context, _ *edition, q *question) (any, error) { return v.status(q), nil },
		"/source": v.source, "/timeline": answerTimeline, "/find": answerFind, "/path": answerPath, "/stamp": answerStamp, "/time": answerTime,
		"/requests": answerRequests, "/request": answerRequestPath,
	}[r.URL.Path]
	if answer == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	var q question
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&q); err != nil {
		http.Error(w, "the request is not the JSON that the page sends: "+err.Error(), http.StatusBadRequest)
		return
	}
	e := v.borrow(q.Edition)
	defer e.users.Done()
	if q.Edition != e.number && r.URL.Path != "/status" {
		w.WriteHeader(http.StatusNoContent) // the page then fetches the new edition, and asks again
		return
	}
	result, err := answer(r.Context(), e, &q)
	switch body, isBinary := result.([]byte); {
	case errors.Is(err, errBadQuestion):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, printable(err.Error()), http.StatusInternalServerError)
	case isBinary:
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(body)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result)
	}
}

func (v *Viewer) servePage(w http.ResponseWriter, r *http.Request) {
	select {
	case <-v.first:
	case <-time.After(time.Until(v.began.Add(patience))):
	case <-r.Context().Done():
	}
	number, _ := strconv.Atoi(r.URL.Query().Get("frozen")) // without one, the current edition will do
	e := v.borrow(number)
	defer e.users.Done()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(bytes.Replace(e.page, []byte(`data-edition=""`), fmt.Appendf(nil, `data-edition="%d"`, e.number), 1))
}

// answerTimeline gives a line of JSON, and then the columns.
func answerTimeline(ctx context.Context, e *edition, q *question) (any, error) {
	if e.survey == nil {
		return nil, errBadQuestion
	}
	t, err := e.survey.Picture(ctx, q.From, q.To)
	if err != nil {
		return nil, err
	}
	spellOrigins(t)
	var out bytes.Buffer
	if err := json.NewEncoder(&out).Encode(t); err != nil {
		return nil, err
	}
	err = t.Write(&out, timeline.Page{Number: e.model.number, Spell: printable})
	return out.Bytes(), err
}

func answerFind(ctx context.Context, e *edition, q *question) (any, error) {
	if e.survey == nil {
		return nil, errBadQuestion
	}
	bySite := func(numbers []int) []bool {
		chosen := make([]bool, len(e.analysis.Sites()))
		for _, n := range numbers {
			if 0 <= n && n < len(e.model.Sites) && e.model.Sites[n].Index >= 0 {
				chosen[e.model.Sites[n].Index] = true
			}
		}
		return chosen
	}
	return e.survey.Find(ctx, timeline.Search{Calls: bySite(q.Calls), Marks: bySite(q.Marks), Text: strings.ToLower(q.Text), Past: q.Call, Backward: q.Backward})
}

func answerPath(ctx context.Context, e *edition, q *question) (any, error) {
	call := model.Span{Process: q.Call.Process, Goroutine: q.Call.Goroutine, Start: q.Call.Start, End: q.Call.End}
	return pathAnswer(critical.PathOf(ctx, e.analysis.Selection(), call, (call.End-call.Start)/pathPieces))
}

// pathAnswer gives nothing for a call that the logs lack.
func pathAnswer(pieces []model.PathPiece, err error) (any, error) {
	if errors.Is(err, critical.ErrNoSuchCall) {
		return nil, nil
	}
	return spellPieces(pieces), err
}

// source is asked by the number of a function, so that no request can name a file.
func (v *Viewer) source(ctx context.Context, e *edition, q *question) (any, error) {
	if q.Site < 0 || q.Site >= len(e.model.Sites) {
		return nil, errBadQuestion
	}
	site := &e.model.Sites[q.Site].source
	if v.options.Source == nil || site.File == "" {
		return excerpt{Missing: "The log does not say where its source is."}, nil
	}
	// The processes may be of several programs, or of several builds of one.
	var failure error
	var text []byte
	var checked bool
	asked := map[sourcesums.Sums]bool{}
	for _, s := range e.analysis.Selection().Sources {
		sums := sourcesums.Sums(s.Build.Sources)
		if asked[sums] {
			continue
		}
		file, err := v.options.Source(ctx, s.Path, site.File)
		if asked[sums] = true; err != nil {
			failure = err
			continue
		}
		known, same := sums.Check(site.File, file)
		if known && !same {
			return excerpt{Missing: "The source has changed since the program was built, so it is not shown. The lines' numbers are those of the build."}, nil
		}
		if known || !checked {
			text, checked = file.Text, known
		}
	}
	if text == nil && failure != nil {
		return excerpt{Missing: printable("Cannot read " + strconv.Quote(site.File) + ": " + failure.Error() + ".")}, nil
	}
	function := excerptOf(text, site)
	function.Unchecked = !checked
	return function, nil
}
