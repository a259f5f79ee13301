//go:build linux && (amd64 || arm64)

package recorder

import (
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The two ends of a stream must arrive at the same key with no word between them. For TCP that
// comes from the two addresses, for a pipe from its inode, and for a Unix socket from the inode of
// the end that dialed. Nothing here allocates.

// hostKey tells this kernel from others, and networkKey its loopback interface. They are set at start-up.
var hostKey, networkKey uint64

func findHostKeys() {
	var network syscall.Stat_t
	_ = syscall.Stat("/proc/self/ns/net", &network) // without it, all namespaces count as one
	hostKey = keyOf(0, bytesOf(kernelIdentity()))
	networkKey = mixKey(hostKey, network.Ino)
}

func mixKey(key, value uint64) uint64 { return (key ^ key>>32 ^ value) * logformat.CountStep }

func keyOf(key uint64, data []byte) uint64 {
	for _, b := range data {
		key = mixKey(key, uint64(b)+1)
	}
	return key
}

// streamKey leaves the top bit free, which an Object has as a flag, and is above any Peer.
func streamKey(key, direction uint64) logformat.Object {
	return logformat.Object(mixKey(mixKey(key, direction), 0)>>2 | 1<<61)
}

// identify finds out what a descriptor is.
func identify(g unsafe.Pointer, descriptor uintptr) {
	began, stream := now(), &streams[descriptor]
	kind, size := int32(0), uint32(4)
	_, _, errno := syscall.RawSyscall6(syscall.SYS_GETSOCKOPT, descriptor, syscall.SOL_SOCKET, syscall.SO_TYPE, uintptr(unsafe.Pointer(&kind)), uintptr(unsafe.Pointer(&size)), 0)
	switch {
	case errno == syscall.EBADF:
		return
	case kind == syscall.SOCK_STREAM: // packets can be lost, so their offsets would mean nothing
		if !identifySocket(stream, descriptor) {
			return
		}
	case errno != 0 && isPipe(descriptor):
		device, inode := inodeOf(descriptor)
		key := streamKey(mixKey(mixKey(hostKey, device), inode), 0)
		if descriptor <= 2 { // whoever started this process is its client
			stream.Role = logformat.Accepted
		}
		stream.Keys, stream.Peer = [...]logformat.Object{key, key}, peerFor("pipe", nil, 0, stream.Role)
	}
	stream.IsKnown = true
	owe(g, began)
}

func isPipe(descriptor uintptr) bool {
	_, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, descriptor, syscall.F_GETPIPE_SZ, 0)
	return errno == 0
}

// inodeOf must not be asked about a regular file. The kernel may pass the question on to a server of NFS or FUSE,
// which can be this very process, and the world cannot stop while a hook waits.
func inodeOf(descriptor uintptr) (device, inode uint64) {
	var info syscall.Stat_t
	_, _, _ = syscall.RawSyscall(syscall.SYS_FSTAT, descriptor, uintptr(unsafe.Pointer(&info)), 0) // a failure leaves zeros
	return info.Dev, info.Ino
}

// A socketAddress is a sockaddr of any family.
type socketAddress struct {
	family uint16
	data   [syscall.SizeofSockaddrAny - 2]byte
	length uint32
}

func (a *socketAddress) read(call, descriptor uintptr) bool {
	a.length = syscall.SizeofSockaddrAny
	_, _, errno := syscall.RawSyscall(call, descriptor, uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(&a.length)))
	return errno == 0
}

// host returns 4 bytes for IPv4, also where a socket of IPv6 carries that.
func (a *socketAddress) host() []byte {
	if a.family == syscall.AF_INET {
		return a.data[2:6]
	}
	if address := a.data[6:22]; string(address[:12]) != "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff" {
		return address
	}
	return a.data[18:22]
}

func (a *socketAddress) port() int { return int(a.data[0])<<8 | int(a.data[1]) }

func (a *socketAddress) key(seed uint64) uint64 {
	return mixKey(keyOf(seed, a.host()), uint64(a.port()))
}

// identifySocket reports false for one that is not connected yet.
func identifySocket(stream *logformat.Stream, descriptor uintptr) bool {
	var own, other socketAddress
	if !own.read(syscall.SYS_GETSOCKNAME, descriptor) || !other.read(syscall.SYS_GETPEERNAME, descriptor) {
		return false
	}
	switch own.family {
	case syscall.AF_INET, syscall.AF_INET6:
		var seed uint64
		if host := other.host(); host[0] == 127 && len(host) == 4 || string(host) == string(own.host()) {
			seed = networkKey
		}
		stream.Keys = [...]logformat.Object{streamKey(own.key(other.key(seed)), 0), streamKey(other.key(own.key(seed)), 0)}
		if stream.Role == logformat.Dialed {
			stream.Peer = peerFor("tcp", other.host(), other.port(), stream.Role)
		} else { // the addresses of clients are private, and there is no end to them
			stream.Peer = peerFor("tcp", nil, 0, stream.Role)
		}
	case syscall.AF_UNIX:
		_, inode := inodeOf(descriptor)
		identifyUnixSocket(stream, inode, &own, &other)
	}
	return true
}

func identifyUnixSocket(stream *logformat.Stream, inode uint64, own, other *socketAddress) {
	dialer, named := inode, other
	if stream.Role != logformat.Dialed {
		// Of a pair that nobody dialed, the lower inode counts as having done so.
		if peer := peerInode(inode); peer != 0 && (stream.Role == logformat.Accepted || peer < inode) {
			dialer = peer
		}
		named = own
	}
	key := mixKey(hostKey, dialer)
	if stream.Keys = [...]logformat.Object{streamKey(key, 1), streamKey(key, 2)}; dialer != inode {
		stream.Keys[reading], stream.Keys[writing] = stream.Keys[writing], stream.Keys[reading]
	}
	stream.Peer = peerFor("unix", named.data[:min(max(named.length, 2)-2, uint32(len(named.data)))], 0, stream.Role)
}

// peerInode asks the kernel as sock_diag(7) describes. It returns 0 if the other end is closed, or the kernel will not say.
func peerInode(inode uint64) uint64 {
	const netlinkSockDiag, byFamily, showPeer, peerAttribute = 4, 20, 4, 2
	fd, _, errno := syscall.RawSyscall(syscall.SYS_SOCKET, syscall.AF_NETLINK, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, netlinkSockDiag)
	if errno != 0 {
		return 0
	}
	// A header of four words, then the family, the states, the inode, what to show, and no cookie.
	request := [...]uint32{40, byFamily | syscall.NLM_F_REQUEST<<16, 0, 0, syscall.AF_UNIX, ^uint32(0), uint32(inode), showPeer, ^uint32(0), ^uint32(0)}
	var reply [32]uint32
	_, _, _ = syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(unsafe.Pointer(&request)), unsafe.Sizeof(request))
	_, _, _ = syscall.RawSyscall(syscall.SYS_READ, fd, uintptr(unsafe.Pointer(&reply)), unsafe.Sizeof(reply))
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOSE, fd, 0, 0)
	// The header and the message take four words each. An attribute starts with its length and its type.
	if uint16(reply[1]) != byFamily || reply[8] != 8|peerAttribute<<16 {
		return 0
	}
	return uint64(reply[9])
}

// peers is an open hash table of the sums of those that are in the log, by id. File's lock guards it.
var peers struct {
	sums  [4096]uint64
	count int
}

// peerFor returns the id of a TagPeer record, or 0 if there are too many. The few that have no address always fit.
func peerFor(kind string, address []byte, port int, role logformat.Role) uint16 {
	sum := mixKey(mixKey(keyOf(keyOf(0, bytesOf(kind)), address), uint64(port)), uint64(role)) | 1
	file.acquire()
	id := max(sum>>52, 1)
	for peers.sums[id] != 0 && peers.sums[id] != sum {
		id = max((id+1)%uint64(len(peers.sums)), 1)
	}
	if peers.sums[id] == 0 {
		if (peers.count < len(peers.sums)*3/4 || len(address) == 0) && addPlaceRecord(logformat.TagPeer, uint32(id), spellPeer(kind, address, port, role)) {
			peers.sums[id] = sum
			peers.count++
		} else {
			id = 0
		}
	}
	file.release()
	return uint16(id)
}

// spellPeer gives the address in hexadecimal, and leaves it to readers to make a name of that.
func spellPeer(kind string, address []byte, port int, role logformat.Role) []byte {
	const digits = "0123456789abcdef"
	places.length = 0
	spellField("kind", kind)
	spellText("address=")
	for _, b := range address {
		spellText(digits[b/16:][:1])
		spellText(digits[b%16:][:1])
	}
	spellText("\x00")
	spellNumber("port", port)
	spellNumber("role", int(role))
	return places.text[:places.length]
}
