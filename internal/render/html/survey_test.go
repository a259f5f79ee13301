package html

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
)

// listPicture spells each call and wait of a picture, with its goroutine's origin.
const listPicture = `((timeline, packed) => {
	const {tracks, calls, usages, waits} = unpack(Uint8Array.from(atob(packed), c => c.charCodeAt(0)));
	const origins = timeline.groups.flatMap(group => Array(group.tracks).fill(group.origin?.function));
	const on = track => [tracks.id[track], origins[track]];
	return [
		...Array.from(calls.start, (start, i) => {
			const row = ownerOf(calls.first, i), track = ownerOf(tracks.firstRow, row);
			return ['call', on(track), row - tracks.firstRow[track], start, calls.end[i], calls.overhead[i], calls.self[i], calls.site[i], unpackUsage(usages, i)];
		}),
		...Array.from(waits.start, (start, i) => ['wait', on(ownerOf(waits.first, i)), start, waits.end[i], waits.state[i], waits.waker[i]]),
	].map(String).sort();
})(%s, %q)`

// checkWindows wants what is read of real logs through their index to be what a pass over all of them gives.
func (w window) checkWindows(dir string) {
	logs, err := logs.Open(dir)
	if err != nil {
		w.t.Fatal(err)
	}
	defer logs.Close()
	a, err := engine.New(logs, views.Options{})
	if err != nil {
		w.t.Fatal(err)
	}
	const windows, ample = 12, 1_000_000
	var lists [2][]string
	for i, room := range []int{200, ample} {
		survey, err := timeline.NewSurvey(a.Selection().Input, calls.Query{}, timeline.Scale{Survey: room, Picture: ample, Read: ample})
		if err == nil {
			err = survey.Fill(w.t.Context())
		}
		if err != nil {
			w.t.Fatal(err)
		}
		stride := survey.Blank().End / windows
		for n := range int64(windows) {
			picture, err := survey.Picture(w.t.Context(), n*stride, n*stride+stride/3)
			if err != nil {
				w.t.Fatal(err)
			}
			var columns bytes.Buffer
			if err := picture.Write(&columns, timeline.Page{Number: func(s *model.Site) int { return s.Index }, Spell: printable}); err != nil {
				w.t.Fatal(err)
			}
			head, _ := json.Marshal(picture)
			lists[i] = append(lists[i], eval[[]string](w, listPicture, head, base64.StdEncoding.EncodeToString(columns.Bytes()))...)
		}
	}
	if slices.Equal(lists[0], lists[1]) && len(lists[0]) > 0 {
		return
	}
	at := 0
	for at < min(len(lists[0]), len(lists[1])) && lists[0][at] == lists[1][at] {
		at++
	}
	w.t.Errorf("windows have %d things, and the whole pass %d; they part at\n%q\n%q", len(lists[0]), len(lists[1]), lists[0][at:min(at+3, len(lists[0]))], lists[1][at:min(at+3, len(lists[1]))])
}
