package main

// void callBack(void);
import "C"

func callThroughC() { C.callBack() }

//export fromC
func fromC() {
	woken := make(chan bool)
	go close(woken)
	<-woken
	step()
}
