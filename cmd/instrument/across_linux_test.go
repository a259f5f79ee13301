package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/instrument/instrument/internal/analysis/critical"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/logformat"
)

var realPeers = flag.Bool("peers", false, "follow requests between real peers, in network namespaces")

// plantedStall is how long both causes take, in testdata/services and testdata/peers.
const plantedStall = int64(150 * time.Millisecond)

// verdicts counts the slow requests of one carrier, by what their paths say.
type verdicts struct{ right, uncertain, wrong int }

// add goes by the message of a call of main.ask, which names its cause. It returns whether that was found.
func (v *verdicts) add(cause string, steps []model.PathPiece) (isRight bool) {
	var own, other, uncertain int64
	for _, step := range steps {
		switch {
		case step.Uncertain:
			uncertain += step.Time
		case step.State == "sleep" && strings.HasSuffix(step.At.Function, "."+cause):
			own += step.Time
		case step.State == "sleep":
			other += step.Time
		}
	}
	switch {
	case other > plantedStall/10:
		v.wrong++
	case cause == "nothing":
	case own > plantedStall/2:
		v.right++
		return true
	case uncertain > 0:
		v.uncertain++
	default:
		v.wrong++
	}
	return false
}

// judgePaths also wants the viewer, which reads only the time around a call, to agree about some of them.
func judgePaths(t *testing.T, folder string) (map[string]verdicts, *model.Report) {
	t.Helper()
	report, all := jsonReport(t, "-view", "path", "-root", "main.ask", "-slowest", "10000", folder), map[string]verdicts{}
	sel := (&recording{t: t, folder: folder}).analysis(views.Options{}).Selection()
	var asleep int64
	for i, call := range report.Path.Slowest {
		var sum int64
		for _, step := range call.Steps {
			if step.State == "sleep" {
				asleep += step.Time
			}
			if sum += step.Time; step.Time < 0 || step.End < step.Start {
				t.Errorf("%s has the step %+v", call.Message, step)
			}
		}
		if sum != call.Duration {
			t.Errorf("the steps of %s take %d of %d", call.Message, sum, call.Duration)
		}
		carrier, cause, _ := strings.Cut(call.Message, " ")
		v, alone := all[carrier], verdicts{}
		isRight := v.add(cause, call.Steps)
		if all[carrier] = v; cause != "nothing" && i%(1+len(report.Path.Slowest)/100) == 0 {
			steps, err := critical.PathOf(t.Context(), sel, call.Span, 0)
			if err != nil || alone.add(cause, steps) != isRight || alone.wrong > 0 {
				t.Errorf("by itself, %s at %+v is judged %+v: %v", call.Message, call.Span, alone, err)
			}
		}
	}
	for _, step := range report.Path.Steps {
		if step.State == "sleep" {
			asleep -= step.Time
		}
	}
	if asleep != 0 {
		t.Errorf("the single calls sleep for %v more than their sum", time.Duration(asleep))
	}
	return all, report
}

// moveToAnotherHost gives a log a boot of its own, and a clock that is off and gains a share of the time.
func moveToAnotherHost(t *testing.T, path string, skew time.Duration, gain float64) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	header := (*logformat.Header)(unsafe.Pointer(&data[0]))
	hurry := func(r *logformat.Reading) { r.Nanos += int64(gain * float64(r.Nanos-header.Status[0].First.Nanos)) }
	clock := (*logformat.Record)(unsafe.Pointer(&data[bytes.Index(data, []byte("CLCK"))]))
	marks := unsafe.Slice((*logformat.Mark)(unsafe.Add(unsafe.Pointer(clock), unsafe.Sizeof(*clock))), uintptr(clock.Size)/unsafe.Sizeof(logformat.Mark{}))
	for i := range marks {
		if mark := &marks[i]; mark.Check != 0 {
			hurry(&mark.Reading)
			mark.Check = mark.Sum()
		}
	}
	for i := range header.Status {
		hurry(&header.Status[i].Last)
		header.Status[i].Wall += int64(skew)
		header.Status[i].Check = header.Status[i].Sum()
	}
	at := bytes.Index(data, []byte("home"))
	home := (*logformat.Record)(unsafe.Pointer(&data[at]))
	payload := data[at+int(unsafe.Sizeof(*home)):][:home.Size]
	_, boot, _ := bytes.Cut(payload, []byte(logformat.HomeLock+"="))
	copy(boot, skew.String())
	home.Check = home.Sum(payload)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// checkAligned wants each process moved by its skew, as far as the report is sure.
func checkAligned(t *testing.T, report *model.Report, skews map[string]time.Duration) {
	t.Helper()
	base := slices.IndexFunc(report.Processes, func(p model.Process) bool { return p.ClockShift == 0 })
	for _, p := range report.Processes {
		want := skews[report.Processes[base].Log] - skews[p.Log]
		const readings = 100 * time.Millisecond // a busy machine may hold a process up between its first readings of its two clocks
		if off := (time.Duration(p.ClockShift) - want).Abs(); p.ClockDoubt < 0 || off > time.Duration(p.ClockDoubt)+readings {
			t.Errorf("%s is moved by %d with a doubt of %d, want %v", p.Log, p.ClockShift, p.ClockDoubt, want)
		} else {
			t.Logf("%s: off by %v, with a doubt of %v and a drift of %.1e", filepath.Base(p.Log), off, time.Duration(p.ClockDoubt), p.ClockDrift)
		}
	}
}

var carriers = []string{"http", "https", "http2", "unix", "pipe", "rpc"}

// wantCauses is for the logs of testdata/services. On a busy machine, the order of some calls of net/rpc may be unclear.
func wantCauses(t *testing.T, folder string) *model.Report {
	t.Helper()
	got, report := judgePaths(t, folder)
	for carrier, slow := range map[string]int{"http": 12, "https": 12, "http2": 12, "unix": 12, "pipe": 2, "rpc": 12} {
		if v := got[carrier]; v.wrong > 0 || v.right+v.uncertain != slow || v.uncertain > 0 && carrier != "rpc" || v.uncertain > slow/2 {
			t.Errorf("%s: %+v of %d slow requests", carrier, v, slow)
		}
	}
	return report
}

func TestRequestsAcrossProcesses(t *testing.T) {
	t.Parallel()
	program := buildSample(t, "services", "-select", "services.sel")
	r := record(t, append([]string{program}, carriers...)...)
	logOf := map[string]string{}
	for _, p := range wantCauses(t, r.folder).Processes {
		logOf[p.Executable] = p.Log
	}

	t.Run("counted once", func(t *testing.T) {
		const requests = 3 * (1 + 6*3)
		report := jsonReport(t, "-view", "path,transactions", r.folder)
		if p, all := report.Path, report.Transactions; p.AllCalls != requests || p.Nested != requests || all.Count != requests {
			t.Errorf("%d paths and %d transactions, with %d nested; want %d", p.AllCalls, all.Count, p.Nested, requests)
		}
		if i := slices.IndexFunc(report.Path.Steps, func(s model.PathStep) bool { return s.State == "sleep" }); report.Path.Steps[i].Program != "store" {
			t.Errorf("the stall is %+v", report.Path.Steps[i])
		}
	})
	t.Run("a peer with no log", func(t *testing.T) {
		steps := jsonReport(t, "-view", "path", "-root", "main.ask", logOf["services.exe"], logOf["middle"]).Path.Steps
		if !slices.ContainsFunc(steps, func(s model.PathStep) bool {
			return strings.HasPrefix(s.Peer, "@services") && s.Program == "middle" && s.At.Function == "main.converse" && !s.Uncertain && s.Time > 6*plantedStall
		}) {
			t.Errorf("no step names the socket of store: %+v", steps)
		}
	})
	t.Run("advice", func(t *testing.T) {
		out := outputOf(t, exec.Command("instrument", "advise", record(t, program, "-callers=1", "-rounds=100", "-among=50", "http2").folder))
		// Logs that were not joined would each have a tail, and the callers' would be put down to the network.
		if tails := regexp.MustCompile(`of the difference was .*`).FindAllString(string(out), -1); len(tails) == 0 || slices.ContainsFunc(tails, func(tail string) bool {
			return !strings.Contains(tail, "asleep at") && !strings.Contains(tail, "waiting for a CPU")
		}) {
			t.Errorf("the advice is\n%s", out)
		}
	})
	t.Run("arrows", func(t *testing.T) {
		out := outputOf(t, exec.Command("instrument", "report", r.folder, "-format", "perfetto"))
		if arrows := bytes.Count(out, []byte("writes to store")); arrows < 4*6*3 {
			t.Errorf("%d arrows lead to store", arrows)
		}
	})
	t.Run("otlp", func(t *testing.T) { testTracesAcross(t, r.folder) })
	t.Run("snapshots", func(t *testing.T) {
		live, snapshots := prepareRecording(t, append([]string{"INSTRUMENT_KEEP=last", "INSTRUMENT_LIMIT=1MB", program, "-history=300"}, carriers...)...), t.TempDir()
		live.Stdout = nil
		in, _ := live.StdinPipe()
		out, _ := live.StdoutPipe()
		if err := live.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = in.Close(), live.Wait() }()
		if _, err := fmt.Fscanln(out, new(string)); err != nil {
			t.Fatal(err)
		}
		outputOf(t, exec.Command("instrument", "ctl", live.folder, "snapshot", "-o", snapshots))
		report := wantCauses(t, snapshots)
		// The process in the middle has twice the events, and so the shortest memory.
		if report.Path.Partial < 10 || slices.ContainsFunc(report.Path.Steps, func(s model.PathStep) bool { return s.Peer != "" && !s.Uncertain && s.Time > report.Path.Total/10 }) {
			t.Errorf("%d requests are left out, and the others have the steps %+v", report.Path.Partial, report.Path.Steps)
		}
		for _, p := range report.Processes {
			if !p.Snapshot || p.LostCalls == 0 {
				t.Errorf("the ring still has the start of its connections: %+v", p)
			}
		}
	})
	t.Run("a hang", func(t *testing.T) { testHangAcross(t, program) })
	t.Run("other clocks", func(t *testing.T) {
		skews := map[string]time.Duration{logOf["middle"]: 7 * time.Second, logOf["store"]: -90 * time.Second}
		gains := map[string]float64{logOf["middle"]: 800e-6}
		for path, skew := range skews {
			moveToAnotherHost(t, path, skew, gains[path])
		}
		report := wantCauses(t, r.folder)
		checkAligned(t, report, skews)
		for _, p := range report.Processes {
			if math.Abs(p.ClockDrift+gains[p.Log]) > 400e-6 {
				t.Errorf("%s has a drift of %g, and gained %g", p.Log, p.ClockDrift, gains[p.Log])
			}
		}
	})
}

// testHangAcross takes snapshots while nothing happens, until they show that the requests have waited for a while.
func testHangAcross(t *testing.T, program string) {
	live := prepareRecording(t, program, "-hang", "http", "https", "http2", "unix")
	live.Stdout = nil
	in, _ := live.StdinPipe()
	out, _ := live.StdoutPipe()
	must(t, live.Start())
	defer func() { _, _ = in.Close(), live.Wait() }()
	_, err := fmt.Fscanln(out, new(string))
	must(t, err)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		snapshots, found := t.TempDir(), int64(0)
		outputOf(t, exec.Command("instrument", "ctl", live.folder, "snapshot", "-o", snapshots))
		steps := jsonReport(t, "-view", "path", "-root", "main.ask", snapshots).Path.Steps
		for _, step := range steps {
			for _, other := range step.OtherSide {
				if other.Program == "store" && other.At.Function == "main.neverAnswer" && step.Time > plantedStall {
					found += other.Calls
				}
			}
		}
		if found == 4 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%d of the 4 open requests lead to the hang: %+v", found, steps)
		}
	}
}

// testTracesAcross goes up from each planted stall to the request that has it.
func testTracesAcross(t *testing.T, logs string) {
	type span struct {
		TraceID, SpanID, ParentSpanID, Name string
		Kind                                int
		Events                              []struct{ Name string }
	}
	spans := map[string]span{}
	for line := range bytes.Lines(outputOf(t, exec.Command("instrument", "report", logs, "-root", "main.ask", "-format", "otlp"))) {
		var data struct {
			ResourceSpans []struct{ ScopeSpans []struct{ Spans []span } }
		}
		if err := json.Unmarshal(line, &data); err != nil {
			t.Fatal(err)
		}
		for _, s := range data.ResourceSpans[0].ScopeSpans[0].Spans {
			spans[s.TraceID+s.SpanID] = s
		}
	}
	stalls := 0
	for _, stall := range spans {
		if stall.Name != "main.readDisk" && stall.Name != "main.buildIndex" {
			continue
		}
		s, kinds := stall, ""
		for ; s.ParentSpanID != ""; s = spans[s.TraceID+s.ParentSpanID] {
			kinds += fmt.Sprint(s.Kind)
		}
		if stalls++; kinds != "12323" || s.Name != "main.ask" || !strings.HasSuffix(s.Events[0].Name, strings.TrimPrefix(stall.Name, "main.")) {
			t.Errorf("%s is below %+v, by spans of the kinds %s", stall.Name, s, kinds)
		}
	}
	if stalls < 4*12+2+6 { // half of net/rpc's
		t.Errorf("the traces have only %d stalls", stalls)
	}
}

// The stalls go into a copy of the server's source, where it stores a message.
const (
	storeFunction = "func (fs *fileStore) StoreMsg(subj string, hdr, msg []byte, ttl int64) (uint64, int64, error) {"
	storeStalls   = `
func readDisk() { time.Sleep(150 * time.Millisecond) }
func buildIndex() { time.Sleep(150 * time.Millisecond) }
` + storeFunction + `
	if strings.HasSuffix(subj, "readDisk") { readDisk() } else if strings.HasSuffix(subj, "buildIndex") { buildIndex() }`
)

// Target: the right cause for 99% of slow requests, and a wrong one for under 0.1%.
func TestRequestsBetweenRealPeers(t *testing.T) {
	if !*realPeers {
		t.Skip("needs -peers")
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../testdata/peers")); err != nil {
		t.Fatal(err)
	}
	run := func(t *testing.T, words ...string) {
		t.Helper()
		command := exec.Command(words[0], words[1:]...)
		command.Dir = dir
		outputOf(t, command)
	}
	run(t, "go", "mod", "vendor")
	const store = "vendor/github.com/nats-io/nats-server/v2/server/filestore.go"
	source, err := os.ReadFile(filepath.Join(dir, store))
	if err != nil || !bytes.Contains(source, []byte(storeFunction)) {
		t.Fatalf("%s is not as expected: %v", store, err)
	}
	writeFolder(t, dir, map[string]string{store: strings.Replace(string(source), storeFunction, storeStalls, 1)})

	for _, name := range []string{"grpc", "nats"} {
		t.Run(name, func(t *testing.T) {
			logs := filepath.Join(dir, "logs")
			defer os.RemoveAll(logs)
			run(t, "instrument", "build", "-trimpath", "-select", "peers.sel", "-o", name+".exe", "./"+name)
			run(t, "mkdir", logs)
			run(t, "unshare", "--map-root-user", "--net", "sh", "-e", "hosts.sh", "./"+name+".exe")
			server, _ := filepath.Glob(filepath.Join(logs, "server*"))
			const skew = -4321 * time.Millisecond
			moveToAnotherHost(t, server[0], skew, 50e-6)
			got, report := judgePaths(t, logs)
			checkAligned(t, report, map[string]time.Duration{server[0]: skew})
			for carrier, v := range got {
				slow := v.right + v.uncertain + v.wrong
				t.Logf("%s: of %d slow requests %d are right, %d uncertain and %d wrong", carrier, slow, v.right, v.uncertain, v.wrong)
				// NATS puts several messages into one write, and only the first of those can be told from the others.
				if 1000*v.wrong >= slow || 100*v.right < 99*slow && (carrier != "nats-shared" || 10*v.right < slow) {
					t.Error("that misses the target")
				}
			}
		})
	}
}
