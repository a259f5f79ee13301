//go:build ignore

package runtime

import "unsafe"

// These hooks let the recorder follow the bytes of sockets and pipes.

//go:linkname instrumentFollowsStreams
var instrumentFollowsStreams bool

// instrumentCalled is for every goroutine, followed or not, since each byte has to be counted.
//
//go:linkname instrumentCalled
//go:nosplit
func instrumentCalled(number, a1, a2, a3, a4, result uintptr) {
	if gp := getg(); instrumentShared.On && gp == gp.m.curg && gp.m.locks == 0 {
		systemstack(func() {
			gp := getg().m.curg
			visit := instrumentEnter(gp)
			instrumentShared.Called(unsafe.Pointer(gp), instrumentSystemCall{number, [...]uintptr{a1, a2, a3, a4}, result})
			visit.leave()
		})
	}
}

func instrumentAwaitsStream(descriptor uintptr, writing bool) {
	activity := instrumentWaiter()
	if activity == nil || descriptor >= uintptr(len(instrumentShared.Streams)) {
		return
	}
	stream := &instrumentShared.Streams[descriptor]
	key := stream.Keys[0]
	if writing {
		key = stream.Keys[1]
	}
	if key != 0 {
		instrumentAwaits(instrumentOnNetwork, key)
		activity.Objects[1] = instrumentObject(stream.Peer)
	}
}
