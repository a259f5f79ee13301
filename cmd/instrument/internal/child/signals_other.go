//go:build !unix

package child

import "os"

func relayed() []os.Signal { return []os.Signal{os.Interrupt} }

// A witness has nothing to do here, since a console interrupts all its processes.
type witness struct{}

func startWitness([]os.Signal) *witness { return &witness{} }

func (*witness) missedBy(*os.Process, []os.Signal) []os.Signal { return nil }

func (*witness) close() {}
