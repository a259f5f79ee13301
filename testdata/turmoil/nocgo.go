//go:build !cgo

package main

func callThroughC() {
	for range 3 {
		step()
	}
}
