package recorder

import (
	_ "unsafe" // for linkname

	"github.com/instrument/instrument/internal/logformat"
)

// nameTest is called by package testing, first thing on the goroutine of a test or subtest.
// The name is a record and no event, so that a reader has it whatever window it reads.
//
//go:linkname nameTest instrument_probe.nameTest
func nameTest(name string) {
	if !isRecording() || settings.mode != logformat.Trace && settings.mode != logformat.Time {
		return
	}
	hold()
	s := self()
	if !s.described {
		s.introduce(creator())
	}
	fields := logformat.Fields("").AddInt("goroutine", int64(s.id)).AddInt("origin", int64(s.shared.Origin)).Add("name", name[:min(len(name), MaxMessage)])
	file.acquire()
	file.addFields(logformat.TagTest, 0, fields, rankSamples)
	file.release()
	s.done()
	unhold()
}

// skipTest is called on the goroutine of a test that skips itself.
//
//go:linkname skipTest instrument_probe.skipTest
func skipTest() {
	if !isRecording() || settings.mode != logformat.Trace {
		return
	}
	hold()
	s := self()
	file.acquire()
	file.addFields(logformat.TagSkip, 0, logformat.Fields("").AddInt("goroutine", int64(s.id)), rankSamples)
	file.release()
	s.done()
	unhold()
}
