// Server is a small shop on loopback in which one request in fifty is slow.
// It sends itself some requests and exits. To find out why they were slow:
//
//	instrument run . -select server.sel -system
//	instrument report -view transactions -root ServeHTTP -slowest 1
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func main() {
	wait := flag.String("wait", "file", "what the slow requests wait on: file, lock or nothing")
	delay := flag.Duration("delay", 20*time.Millisecond, "how long they wait")
	requests := flag.Int("requests", 500, "how many requests to send; with 0, print the address and serve until standard input ends")
	flag.Parse()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(http.Serve(listener, newShop(*wait, *delay))) }()
	url := "http://" + listener.Addr().String()
	if *requests == 0 {
		fmt.Println(url)
		io.Copy(io.Discard, os.Stdin)
		return
	}
	client := &http.Client{Transport: &http.Transport{}} // never through a proxy
	for i := range *requests {
		response, err := client.Get(fmt.Sprintf("%s/price?item=%d", url, i))
		if err != nil {
			log.Fatal(err)
		}
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	fmt.Println("served", *requests, "requests")
}
