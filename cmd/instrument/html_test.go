package main

import (
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
)

func TestViewerLeavesOutAdviceOnLargeLogs(t *testing.T) {
	logs, err := logs.Open("../../testdata/logs/format2/states.log")
	if err != nil {
		t.Fatal(err)
	}
	defer logs.Close()
	a, err := engine.New(logs, views.Options{})
	if err != nil {
		t.Fatal(err)
	}
	size := a.Processes()[0].LogSize
	if fits := viewerOptions(a, size); fits.MoreTabs == nil || len(fits.Tabs) > 0 {
		t.Errorf("at the limit, the options are %+v", fits)
	}
	large := viewerOptions(a, size-1)
	if large.MoreTabs != nil || len(large.Tabs) != 1 || !strings.Contains(large.Tabs[0].Tables[0].Notes[0], "instrument advise") {
		t.Errorf("past the limit, the options are %+v", large)
	}
}
