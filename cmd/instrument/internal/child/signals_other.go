//go:build !unix

package child

import "os"

func forwarded() []os.Signal { return []os.Signal{os.Interrupt} }

// sentByTerminal is always true, since a console interrupts all its processes.
func sentByTerminal(os.Signal) bool { return true }
