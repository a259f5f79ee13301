package analyze

import (
	"io"

	"github.com/instrument/instrument/analyze/internal/model"
)

// Schema is the version of Report's JSON form. Keys may be added without a new version.
const Schema = model.Schema

// MaxPathDepth is the most calls that a Path chains. Deeper calls count as
// children of the call just above that depth.
const MaxPathDepth = model.MaxPathDepth

// The details, named for the fields of Report that they fill.
const (
	Goroutines = model.Goroutines
	Edges      = model.Edges
	Paths      = model.Paths
	ByRun      = model.ByRun
)

// ReadReport reads a report that was saved as JSON. It has no Paths, and no Samples.Stacks.
func ReadReport(r io.Reader) (*Report, error) { return model.ReadReport(r) }

// Detail asks Report for parts that cost time or memory.
type Detail = model.Detail

// A Report holds the totals of an analysis. Rows that the filters hide are absent.
type Report = model.Report

// A Process is what one log says about its process.
type Process = model.Process

// A Site is a function, or a hand-written scope. Name, Project and Author
// together tell it from the others.
type Site = model.Site

// Figures are the totals of some calls.
type Figures = model.Figures

// A Function is one row of the functions view.
type Function = model.Function

// A Bucket is Count calls that took within 2% of Duration.
type Bucket = model.Bucket

// A Span says where a call is.
type Span = model.Span

// A Group is the functions of one package, or of one project and author. Its
// outermost calls are those that are not inside another call of the group.
type Group = model.Group

// A Goroutine is one goroutine's part of a report.
type Goroutine = model.Goroutine

// An Origin is the go statement that created a goroutine.
type Origin = model.Origin

// A Location is a place in the program's source.
type Location = model.Location

// An Edge is the calls of Callee whose nearest probed caller is Caller.
type Edge = model.Edge

// A Path adds up the calls that Walk yields for one chain of callers. For a log
// without time stamps, each function is a path of its own.
type Path = model.Path

// An OpenStack is what a goroutine was inside when its log ends.
type OpenStack = model.OpenStack

// An Activity is what a goroutine was doing when its log ends. Without hooks it is empty.
type Activity = model.Activity

// An OutsideGoroutine was alive when its log ends, and in no selected function.
type OutsideGoroutine = model.OutsideGoroutine

// An OpenCall has not returned.
type OpenCall = model.OpenCall

// A Figure is a number that the recording may not have measured. If it did
// not, Value is 0 and the figure is absent from JSON.
type Figure = model.Figure

// A Run is the part of a report's totals that one of its runs gave, which is
// what it takes to tell a change from noise.
type Run = model.Run

// RunTotals are the figures of a function, or without a Name of an owner, in one run.
type RunTotals = model.RunTotals

// A Benchmark adds up all the rounds of one, with its iterations.
type Benchmark = model.Benchmark

// A SystemSplit divides the traced time into the program's own and that of the
// services it asked for. System time is the self time of system functions.
type SystemSplit = model.SystemSplit

// A SystemCall is the calls of one system function.
type SystemCall = model.SystemCall

// Samples is the CPU profile. Each sample counts as one of Application, System, Runtime and Probes.
type Samples = model.Samples

// A SampledFunction is a function that was on the stack in some samples.
type SampledFunction = model.SampledFunction

// A SampledLine is the samples taken in a function itself, at one line.
type SampledLine = model.SampledLine

// A SampledStack is the samples that share a stack.
type SampledStack = model.SampledStack

// Transactions compares the outermost calls of Filter.Roots with each other.
type Transactions = model.Transactions

// A Band is the transactions between two percentiles of duration.
type Band = model.Band

// An Excess compares a function's self time and calls, on average for one
// transaction, between the slowest band and the median band.
type Excess = model.Excess

// A Transaction is one call of a root, with the work that it caused.
type Transaction = model.Transaction

// A Branch is the part of a transaction that ran on one goroutine.
type Branch = model.Branch

// A Call is a call or a message in a Branch.
type Call = model.Call
