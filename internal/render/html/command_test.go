package html

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	commandFolder string
	builtCommand  = sync.OnceValues(func() (path string, err error) {
		if commandFolder, err = os.MkdirTemp("", "instrument-command"); err != nil {
			return "", err
		}
		path = filepath.Join(commandFolder, "instrument")
		if out, err := exec.Command("go", "build", "-o", path, "../../../cmd/instrument").CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, out)
		}
		return path, nil
	})
)

// command returns the instrument command, which is built once.
func command(t testing.TB) string {
	t.Helper()
	path, err := builtCommand()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func runIn(t testing.TB, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
}

// buildExample builds a copy of a module in testdata with probes, and returns its folder.
func buildExample(t testing.TB, name, program string, flags ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("../../../testdata", name))); err != nil {
		t.Fatal(err)
	}
	runIn(t, dir, append(append([]string{command(t), "build", "-o", program}, flags...), ".")...)
	return dir
}

// start runs a program until the test ends, and returns its first line and its process id.
func start(t testing.TB, dir string, args ...string) (line string, pid int) {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	out, err := cmd.StdoutPipe()
	if err == nil {
		_, err = cmd.StdinPipe() // and it stays open
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	if line, err = bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatalf("%q printed no line: %v", args, err)
	}
	return strings.TrimSpace(line), cmd.Process.Pid
}
