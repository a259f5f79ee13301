package child

import (
	"os/exec"
	"syscall"
)

// dieWithParent has the kernel pass on SIGKILL, which this process cannot.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
