package main

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/rpc"
	"os"
)

// A peer is the ways to ask another process.
type peer struct {
	plain, secure, socket, remote string

	in           io.Writer
	out          *bufio.Reader
	http1, http2 *http.Client
	procedures   *rpc.Client
}

func (p *peer) connect() {
	client := func(http2 bool) *http.Client {
		return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: http2}}
	}
	var err error
	p.http1, p.http2 = client(false), client(true)
	p.procedures, err = rpc.Dial("tcp", p.remote)
	check(err)
}

func (p *peer) call(carrier, cause string) {
	switch path := "/" + carrier + "/" + cause; carrier {
	case "http":
		get(p.http1, p.plain+path)
	case "https":
		get(p.http1, p.secure+path)
	case "http2":
		get(p.http2, p.secure+path)
	case "unix":
		c, err := net.Dial("unix", p.socket)
		check(err)
		defer c.Close()
		converse(c, bufio.NewReader(c), carrier, cause)
	case "pipe":
		converse(p.in, p.out, carrier, cause)
	case "rpc": // many calls on one connection, in a protocol that the recorder does not know
		check(p.procedures.Call("Service.Handle", cause, new(bool)))
	}
}

func get(client *http.Client, url string) {
	response, err := client.Get(url)
	check(err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	check(err)
}

func converse(to io.Writer, from *bufio.Reader, carrier, cause string) {
	fmt.Fprintln(to, carrier, cause)
	_, err := from.ReadString('\n')
	check(err)
}

func answer(from *bufio.Reader, to io.Writer) {
	for {
		var carrier, cause string
		if _, err := fmt.Fscanln(from, &carrier, &cause); err != nil {
			return
		}
		handle(carrier, cause)
		fmt.Fprintln(to, "done")
	}
}

type Service struct{}

func (Service) Handle(cause string, _ *bool) error {
	handle("rpc", cause)
	return nil
}

// serve prints its addresses, and returns at the end of its input.
func serve() {
	http.HandleFunc("/{carrier}/{cause}", func(w http.ResponseWriter, r *http.Request) {
		handle(r.PathValue("carrier"), r.PathValue("cause"))
		fmt.Fprintln(w, "done")
	})
	plain, secure := httptest.NewServer(nil), httptest.NewUnstartedServer(nil)
	secure.EnableHTTP2, secure.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	secure.StartTLS()

	socket, err := net.Listen("unix", fmt.Sprint("@services", os.Getpid()))
	check(err)
	go func() {
		for {
			c, err := socket.Accept()
			check(err)
			go func() {
				defer c.Close()
				answer(bufio.NewReader(c), c)
			}()
		}
	}()

	remote, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(rpc.Register(Service{}))
	go rpc.Accept(remote)

	fmt.Println(plain.URL, secure.URL, socket.Addr(), remote.Addr())
	answer(bufio.NewReader(os.Stdin), os.Stdout)
}
