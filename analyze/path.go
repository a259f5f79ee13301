package analyze

import "github.com/instrument/instrument/analyze/internal/model"

// A CriticalPath adds up what the outermost calls of Filter.Roots waited for, on whatever goroutines.
type CriticalPath = model.CriticalPath

// A PathSum adds up the paths of some calls.
type PathSum = model.PathSum

// A PathStep is the time that some paths spend in one function and state.
type PathStep = model.PathStep

// A PathExcess compares a step, on average for one call, between the slow calls and the median ones.
type PathExcess = model.PathExcess

// A Waker is a function that ended some waits of other goroutines.
type Waker = model.Waker

// A CallPath is the critical path of one call.
type CallPath = model.CallPath

// A PathPiece is one stretch of a call's path.
type PathPiece = model.PathPiece
