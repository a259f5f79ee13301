package recorder

import (
	"runtime"
	"sync/atomic"
	"syscall"
	_ "unsafe" // for linkname

	"github.com/instrument/instrument/internal/logformat"
)

// buildFields is defined by the rewriter, in the main package.
//
//go:linkname buildFields instrument_probe.build
var buildFields string

// These are set once, by start-up.
var (
	settings config
	build    logformat.Build
)

var (
	phase   uint32
	starter uint64 // the goroutine that is starting the recorder
	missed  uint64 // calls before that was possible
)

const (
	notStarted = iota
	starting
	silent
	started
)

// This package imports nothing that os does not, so it is initialised soon after.
func init() { start() }

// start makes sure that the recorder has started, and that the program does not see its arguments.
//
//go:linkname start instrument_probe.start
func start() word {
	isRecording()
	hideArguments()
	followSelf()
	if phase == started && settings.sampleHz > 0 {
		startSampler()
	}
	return nil
}

// isRecording starts the recorder if need be, and reports whether it has a log.
func isRecording() bool {
	hideFromRace()
	if atomic.LoadUint32(&phase) <= starting {
		awaitStart()
	}
	showToRace()
	return phase == started
}

func awaitStart() {
	switch {
	case !systemIsReady():
		missed++
	case atomic.CompareAndSwapUint32(&phase, notStarted, starting):
		starter = goidFromStack()
		outcome := uint32(silent)
		if startUp() {
			outcome = started
		}
		if outcome == silent || settings.mode == logformat.Baseline {
			turnOff()
		}
		if off == nil {
			startHooks()
		}
		atomic.StoreUint32(&phase, outcome)
		if off == nil {
			countsPlainly = hasFastPaths() && (settings.sampleHz == 0 || settings.mode == logformat.Count)
			setPath(pathFor(settings.mode))
		}
	case goidFromStack() != starter:
		for atomic.LoadUint32(&phase) == starting {
			runtime.Gosched()
		}
	}
}

// startUp reads the settings and creates the log.
func startUp() bool {
	if isPrivileged() {
		return false
	}
	var complaints []string
	settings, complaints = resolve(gatherSettings())
	build = logformat.DecodeBuild(logformat.Fields(buildFields))
	// Counts are exact unless the user has asked for a budget.
	isWaived := settings.mode == logformat.Count && logformat.Fields(buildFields).Int(logformat.BudgetIsDefault) != 0
	if !settings.budgetGiven && !isWaived {
		settings.budget = logformat.Fields(buildFields).Int(logformat.Budget)
	}
	if settings.sampleHz > 0 && build.NoSampling != "" {
		complaints = append(complaints, "not sampling: "+build.NoSampling)
		settings.sampleHz = 0
	}
	for _, complaint := range complaints {
		complain(complaint)
	}
	if settings.prefix == "" || isFuzzWorker() {
		return false
	}

	layoutKnown = checkLayout()
	useCounter = layoutKnown && counterIsSteady()
	chooseSampler()
	seconds, nanos, _ := wallClock()
	file.status = logformat.Status{
		PID: uint64(syscall.Getpid()), Mode: settings.mode, Missed: missed,
		Wall: seconds*1e9 + int64(nanos), First: readClocks(),
	}
	if isFlight() {
		if file.status.Flags = logformat.Flight; settings.keepSlow {
			file.status.Flags |= logformat.KeepsSlow
		}
	}
	if err := file.open(&settings); err != nil {
		complain("not recording: cannot create " + file.path + ": " + err.Error())
		return false
	}
	prepareProbes()
	file.status.Last = readClocksApart(file.status.First)
	file.addFields(logformat.TagProcess, 0, processFields(), rankCounts)
	file.addFields(logformat.TagBuild, 0, logformat.Fields(buildFields), rankCounts)
	file.watchDrift()
	openControl()
	prepareSharedLane()
	startKeeper()
	return true
}

// isFuzzWorker reports whether go test has started this process to try inputs. The fuzzer takes the branches
// of the recorder and the probes for the program's, and would save each input that happens to reach a new one.
func isFuzzWorker() bool {
	arguments := programArguments()
	if len(arguments) > 1 && arguments[1] == "-test.fuzzworker" {
		return true
	}
	for _, argument := range arguments {
		if target, ok := cutPrefix(argument, "-test.fuzz="); ok && target != "" || argument == "-test.fuzz" {
			complain("not recording the fuzzer's workers, since that would change which inputs it keeps; without -fuzz, the saved inputs are recorded")
		}
	}
	return false
}

func prepareProbes() {
	planLanes()
	if settings.mode == logformat.Baseline {
		return
	}
	setPath(pathSlow)
	if status := &file.status; !hasFastPaths() {
		measureSlowPath()
	} else {
		loadAssembly()
		switch status.TraceCost = measureCost(pathTrace); settings.mode {
		case logformat.Trace:
			status.Cost = status.TraceCost
		case logformat.Time:
			status.Cost = measureCost(pathTime)
		}
	}
	if useCost(); settings.mode == logformat.Time {
		frameSize = timedSize
	}
}

func hasFastPaths() bool { return layoutKnown && !writeThrough }

func pathFor(mode logformat.Mode) uint8 {
	switch {
	case !hasFastPaths():
		return pathSlow
	case mode == logformat.Time:
		return pathTime
	case mode == logformat.Count && build.System:
		return pathCountNested
	case mode == logformat.Count:
		return pathCount
	}
	return pathTrace
}

func processFields() logformat.Fields {
	// The arguments must leave room for the totals, however small the log.
	room := int(min(settings.limit/32, 16<<10))
	fields := logformat.Fields("").Add("run", settings.run).AddInt(logformat.Budget, settings.budget)
	for _, argument := range programArguments() {
		if _, ours := parseArgument(argument); ours {
			continue
		}
		if room -= len(argument) + len("arg=\x00"); room < 0 {
			fields = fields.Add("arg", "…")
			break
		}
		fields = fields.AddList("arg", []string{argument})
	}
	keep := "first"
	if settings.keepSlow {
		keep = "slow"
	} else if settings.keepLast {
		keep = "last"
	}
	return fields.Add(logformat.NoHooks, whyHooksAreIdle()).Add("host", hostname()).Add("go", runtime.Version()).
		Add("platform", runtime.GOOS+"/"+runtime.GOARCH).AddInt("procs", int64(runtime.GOMAXPROCS(0))).
		AddInt("limit", settings.limit).Add("keep", keep).AddInt("hz", int64(settings.sampleHz)+int64(hooks.SampleHz)).AddInt("hz_unasked", unaskedRate())
}

// unaskedRate is that of the samples which hooks take by default, or 0 if the user chose one.
func unaskedRate() int64 {
	if settings.sampleGiven {
		return 0
	}
	return int64(hooks.SampleHz)
}
