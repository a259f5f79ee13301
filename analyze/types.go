package analyze

import (
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/table"
)

// Options say what to analyze and show, as the flags of "instrument report" do.
// The zero value is the default report. For the fields, run
//
//	go doc github.com/instrument/instrument/internal/analysis/views.Options
type Options = views.Options

// A Filter says what to leave out. The zero Filter keeps everything, and no
// filter changes the duration or self time of a call. For the fields, run
//
//	go doc github.com/instrument/instrument/internal/analysis/calls.Filter
type Filter = calls.Filter

// A Report holds the totals of an analysis. For its fields and their JSON keys, run
//
//	go doc -all github.com/instrument/instrument/internal/analysis/model
type Report = model.Report

// Detail asks Report for parts that cost time or memory.
type Detail = model.Detail

// The details, named for the fields of Report that they fill.
const (
	Goroutines = model.Goroutines
	Edges      = model.Edges
	Paths      = model.Paths
	ByRun      = model.ByRun
)

// A Document is sections of typed tables.
type Document = table.Document

// A Layout says how much of each goroutine a Document holds.
type Layout = views.Layout

// A Stamp is one event that the filters keep.
type Stamp = model.Stamp

// The kinds of stamp.
const (
	Begin   = model.Begin // once for a goroutine, before its first kept stamp and with that one's time
	Enter   = model.Enter
	Exit    = model.Exit
	Message = model.Message
	Send    = model.Send    // the tail of an arrow; Text is its key
	Receive = model.Receive // the head of the arrow with that key, which may be yielded before its Send
)
