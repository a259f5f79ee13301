//go:build linux && (amd64 || arm64)

package recorder

import (
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A read that had to wait was ended by the write that holds its first byte. So each read and write of a
// socket or a pipe gives its place in the stream, and readers join the logs of both ends. No byte is looked at.

// streams is by descriptor. Package os lets only one goroutine at a time read, and one write.
var streams [1 << 18]logformat.Stream

func startStreams() {
	if settings.mode == logformat.Trace {
		findHostKeys()
		hooks.Called, hooks.Streams = called, streams[:]
		file.status.Flags |= logformat.HasStreams
	}
}

const reading, writing = 0, 1

// called is the hook for a system call.
func called(g unsafe.Pointer, call logformat.SystemCall) {
	first, second, third, fourth := call.Arguments[0], call.Arguments[1], call.Arguments[2], call.Arguments[3]
	switch call.Number {
	case syscall.SYS_READ, syscall.SYS_READV:
		transfer(g, first, reading, call.Result)
	case syscall.SYS_RECVFROM:
		if fourth&syscall.MSG_PEEK == 0 {
			transfer(g, first, reading, call.Result)
		}
	case syscall.SYS_RECVMSG:
		if third&(syscall.MSG_PEEK|syscall.MSG_ERRQUEUE) == 0 {
			transfer(g, first, reading, call.Result)
		}
	case syscall.SYS_WRITE, syscall.SYS_WRITEV, syscall.SYS_SENDTO, syscall.SYS_SENDMSG, syscall.SYS_SENDFILE:
		transfer(g, first, writing, call.Result)
	case syscall.SYS_SPLICE:
		transfer(g, first, reading, call.Result)
		transfer(g, third, writing, call.Result)
	case syscall.SYS_CONNECT:
		if first < uintptr(len(streams)) {
			streams[first] = logformat.Stream{Role: logformat.Dialed}
		}
	case syscall.SYS_ACCEPT, syscall.SYS_ACCEPT4:
		if call.Result < uintptr(len(streams)) {
			streams[call.Result] = logformat.Stream{Role: logformat.Accepted}
			identify(g, call.Result) // while the other end is still open
		}
	case syscall.SYS_CLOSE:
		closeStream(g, first)
	case syscall.SYS_DUP3:
		closeStream(g, second)
	case ^uintptr(0): // no system call, but the code of stdlib.Carriers
		useStream(g, *(**logformat.Object)(unsafe.Pointer(&first)), uint64(second), logformat.StreamUse(third))
	}
}

// useStream is for one stream of a connection that has many. The library has a field for the connection's key.
func useStream(g unsafe.Pointer, connection *logformat.Object, id uint64, use logformat.StreamUse) {
	switch s := followed(g); {
	case s == nil:
	case use == logformat.Connects:
		if *connection == 0 {
			*connection = s.connection
		}
	case *connection != 0 && !isPaused() && trackedOf(g).Regions == 0:
		s.write(g, now(), logformat.Fact{Kind: logformat.Wrote, Stack: uint32(use) << 16, Object: *connection, Value: id})
	}
}

func transfer(g unsafe.Pointer, descriptor uintptr, direction int, count uintptr) {
	if descriptor >= uintptr(len(streams)) {
		return
	}
	stream := &streams[descriptor]
	if !stream.IsKnown {
		identify(g, descriptor)
	}
	if stream.Keys[direction] != 0 && int(count) >= 0 && (count > 0 || direction == reading) {
		logTransfer(g, stream, direction, uint64(count))
		stream.Offsets[direction] += uint64(count)
	}
}

func closeStream(g unsafe.Pointer, descriptor uintptr) {
	if descriptor >= uintptr(len(streams)) {
		return
	}
	if stream := &streams[descriptor]; *stream != (logformat.Stream{}) {
		if stream.Keys[writing] != 0 {
			logTransfer(g, stream, writing, 0)
		}
		*stream = logformat.Stream{}
	}
}

func logTransfer(g unsafe.Pointer, stream *logformat.Stream, direction int, count uint64) {
	s := followed(g)
	if s != nil && stream.Keys[reading] != stream.Keys[writing] {
		s.connection = stream.Keys[reading] ^ stream.Keys[writing]
	}
	if s == nil || isPaused() || trackedOf(g).Regions > 0 {
		return
	}
	t := now()
	fact := logformat.Fact{Kind: logformat.Read, Stack: uint32(stream.Peer), Object: stream.Keys[direction], Value: stream.Offsets[direction], Other: count}
	if direction == writing {
		fact.Kind = logformat.Wrote
	}
	if count > 0 || direction == reading {
		fact.Other |= min(t-min(s.waitBegan, t), 1<<32-1) << 32
	}
	s.write(g, t, fact)
}
