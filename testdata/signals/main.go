// Signals prints its process id, and then each signal that it gets and each line that it reads.
package main

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	signals := make(chan os.Signal, 64)
	for s := syscall.Signal(1); s <= 64; s++ {
		if s != syscall.SIGURG && s != syscall.SIGTSTP {
			signal.Notify(signals, s)
		}
	}
	go func() {
		for s := range signals {
			fmt.Printf("signal %d\n", s)
		}
	}()
	fmt.Println(os.Getpid())
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println("read", lines.Text())
	}
}
