package stdlib

import (
	"fmt"

	"github.com/instrument/instrument/internal/logformat"
)

// HTTP/2 carries many calls on one connection, and one write may hold parts of several. So both ends tell the
// recorder the id of the stream that they are sending or receiving on. Its hook_streams.go has the other side.

// StreamHelpers is what the edits of Carriers need, once in a package.
const StreamHelpers = `
//go:linkname ·Follows runtime.instrumentFollowsStreams
var ·Follows bool

//go:linkname ·Called runtime.instrumentCalled
func ·Called(number, a1, a2, a3, a4, result uintptr)

//go:norace
func ·Note(connection *uint64, id uint32, what uintptr) {
	if ·Follows {
		·Called(^uintptr(0), uintptr(·Unsafe.Pointer(connection)), uintptr(id), what, 0, 0)
	}
}
`

const connectionField = "·Connection uint64;"

// note is the code that reports a stream of the connection that a variable stands for.
func note(connection, id string, what logformat.StreamUse) string {
	return fmt.Sprintf("·Note(&%s.·Connection, %s, %d);", connection, id, what)
}

// Carriers returns the edits of the packages that put many calls on one connection.
// Where one does not fit, the log only lacks the ids, and a report says which links are uncertain.
func Carriers() []Patch {
	const grpc, transport, grpcUses = "google.golang.org/grpc", "google.golang.org/grpc/internal/transport", ".NewServer .NewClient .Dial"
	return []Patch{
		{Package: "net/http", File: "h2_bundle.go", places: append(http2Client("http2"), http2Server("http2")...)},
		{Package: "net/http/internal/http2", File: "transport.go", places: http2Client("")}, // from Go 1.27
		{Package: "net/http/internal/http2", File: "server.go", places: http2Server("")},
		// A server of HTTP/1 watches an idle connection on another goroutine, which may so read the next request. That hands it over as stream 0.
		{Package: "net/http", File: "server.go", places: []place{
			{structure: "connReader", code: connectionField},
			{functions: "connReader.backgroundRead", signature: "cr", before: "cr.hasByte = true", nested: true, code: note("cr", "0", logformat.Connects) + note("cr", "0", logformat.Asks)},
			{functions: "connReader.Read", signature: "cr", before: "cr.hasByte = false", nested: true, code: note("cr", "0", logformat.IsAsked)},
		}},
		{Package: HTTP2, File: "transport.go", UsedBy: "http2.Transport .ConfigureTransport", places: http2Client("")},
		{Package: HTTP2, File: "server.go", UsedBy: ".ServeConn( .ConfigureServer(", places: http2Server("")},
		{Package: transport, File: "http2_client.go", UsedBy: grpcUses, UsedThrough: grpc, places: []place{
			{structure: "http2Client", code: connectionField},
			{functions: "http2Client.handleSettings", signature: "t", code: note("t", "0", logformat.Connects)},
			{functions: "http2Client.NewStream", signature: "t", before: "t.nextID += 2", nested: true, code: note("t", "t.nextID", logformat.Asks)},
			{functions: "http2Client.write http2Client.Write", signature: "t s", code: note("t", "s.id", logformat.Asks)},
			{functions: "http2Client.operateHeaders http2Client.handleData", signature: "t", code: note("t", "$1.StreamID", logformat.IsAnswered)},
		}},
		{Package: transport, File: "http2_server.go", UsedBy: grpcUses, UsedThrough: grpc, places: []place{
			{structure: "http2Server", code: connectionField},
			{functions: "http2Server.handleSettings", signature: "t", code: note("t", "0", logformat.Connects)},
			{functions: "http2Server.operateHeaders", signature: "... frame", code: note("t", "frame.StreamID", logformat.IsAsked)},
			{functions: "http2Server.handleData", signature: "t f", code: note("t", "f.StreamID", logformat.IsAsked)},
			{
				functions: "http2Server.write http2Server.Write http2Server.writeHeader http2Server.WriteHeader http2Server.writeStatus http2Server.WriteStatus",
				signature: "t s", code: note("t", "s.id", logformat.Answers),
			},
		}},
	}
}

// The types of net/http's copy have a prefix.
func http2Client(prefix string) []place {
	return []place{
		{structure: prefix + "ClientConn", code: connectionField},
		{functions: prefix + "Transport.newClientConn", before: "go cc.readLoop()", code: note("cc", "0", logformat.Connects)},
		{functions: prefix + "ClientConn.addStreamLocked", signature: "cc cs", before: "cs.ID = cc.nextStreamID", code: note("cc", "cc.nextStreamID", logformat.Asks)},
		{
			functions: prefix + "clientConnReadLoop.processHeaders " + prefix + "clientConnReadLoop.processData",
			signature: "rl f", code: note("rl.cc", "f.StreamID", logformat.IsAnswered),
		},
	}
}

func http2Server(prefix string) []place {
	return []place{
		{structure: prefix + "serverConn", code: connectionField},
		// With TLS the first of these has used the socket already, and without it the second will.
		{functions: prefix + "serverConn.serve", signature: "sc", code: note("sc", "0", logformat.Connects)},
		{functions: prefix + "serverConn.readFrames", signature: "sc", before: "select {", nested: true, code: note("sc", "0", logformat.Connects)},
		{functions: prefix + "serverConn.runHandler", signature: "sc rw", code: note("sc", "rw.rws.stream.id", logformat.IsAsked)},
		{functions: prefix + "responseWriterState.writeChunk", signature: "rws", code: note("rws.conn", "rws.stream.id", logformat.Answers)},
	}
}
