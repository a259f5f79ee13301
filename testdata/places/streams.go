package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// converse asks a question over each kind of stream.
func converse() {
	for _, network := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", fmt.Sprint("@places", os.Getpid())}} {
		listener := must(net.Listen(network[0], network[1]))
		client := must(net.Dial(network[0], listener.Addr().String()))
		server := must(listener.Accept())
		go answer(server, server)
		ask(client, client)
	}
	pair := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	one, other := os.NewFile(uintptr(pair[0]), "one"), os.NewFile(uintptr(pair[1]), "other")
	go answer(one, one)
	ask(other, other)

	child := exec.Command(os.Args[0], "answer")
	to, from := must(child.StdinPipe()), must(child.StdoutPipe())
	must(0, child.Start())
	ask(from, to)
	must(0, child.Wait())
}

func ask(from io.Reader, to io.Writer) {
	must(io.WriteString(to, "why"))
	must(io.WriteString(to, " not"))
	must(io.ReadAll(from))
}

func answer(from io.Reader, to io.WriteCloser) {
	must(io.ReadFull(from, make([]byte, 7)))
	must(io.WriteString(to, "never"))
	must(0, to.Close())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
