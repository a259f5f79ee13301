package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var btrfs = flag.Bool("btrfs", false, "fill a btrfs disk under a running program")

// mountBtrfs returns the folder of a small new file system.
func mountBtrfs(t *testing.T) string {
	image, folder := filepath.Join(t.TempDir(), "image"), t.TempDir()
	run := func(words ...string) {
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%q: %v; this test needs root and Debian's btrfs-progs\n%s", words, err, out)
		}
	}
	run("truncate", "-s", "200M", image)
	run("mkfs.btrfs", image)
	run("mount", "-o", "loop", image, folder)
	t.Cleanup(func() { run("umount", folder) })
	return folder
}

// fillDisk takes several turns, since writing the data out frees some of what was set aside for it.
func fillDisk(t *testing.T, folder string) {
	for range 6 {
		filler, err := os.CreateTemp(folder, "filler")
		for block := make([]byte, 4096); err == nil; {
			_, err = filler.Write(block)
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatal(err)
		}
		filler.Close()
		syscall.Sync()
	}
}

// With hooks the recording stops. Without them it must go on, since a fault would be fatal.
func TestFullBtrfs(t *testing.T) {
	if !*btrfs {
		t.Skip("run with -btrfs")
	}
	for build, wantStops := range map[string]int{"-hooks=true": 1, "-hooks=false": 0} {
		program := buildWithProbes(t, "steered", nil, build)
		for _, setting := range []string{"INSTRUMENT_MODE=trace", "INSTRUMENT_KEEP=last", "INSTRUMENT_MODE=time", "INSTRUMENT_MODE=count"} {
			t.Run(build+"/"+setting, func(t *testing.T) {
				folder := mountBtrfs(t)
				s := steer(t, setting, "INSTRUMENT_LOG="+filepath.Join(folder, "p"), program)
				s.do("work", 10)
				fillDisk(t, folder)
				s.do("work", 10)
				s.input.Close()
				if err := s.Wait(); err != nil || strings.Count(s.stderr.String(), "recording stopped") != wantStops {
					t.Errorf("%v, want an orderly end and %d stops:\n%s", err, wantStops, &s.stderr)
				}
			})
		}
	}
}
