# Run a task with: go tool -modfile=.ci/tools/go.mod task NAME
version: "3"

tasks:
  demo:
    desc: Trace the chart example and print its report
    cmd: go run ./cmd/instrument run -C testdata/chart . -select chart.sel -report

  test:
    desc: Run all tests
    cmd: go test -timeout 20m ./...

  lint:
    desc: Check formatting, and run go vet, golangci-lint, and tsc and Biome on the page's scripts
    cmd: bash .ci/lint

  race:
    desc: Run the analyzer's tests under the race detector
    cmd: bash .ci/race

  cross:
    desc: Run go vet for Windows and macOS
    cmd: bash .ci/cross

  goldens:
    desc: Rewrite the expected reports; read the diff before committing it
    cmd: go test ./goldens ./cmd/instrument -update

  bench:
    desc: Measure the speed and memory targets, each beside what it is compared with
    cmd: go test -p 1 -run '^$' -bench '{{.ONLY | default "Target"}}' -benchtime 1x -timeout 60m ./...

  proof:
    desc: Run standard packages' tests and the toolchain's test programs with probes, check reachable against their traces, cross builds, and other Go releases
    cmds:
      - go test ./internal/rewrite -thorough -run 'Proof|OtherTargets|DownloadedToolchain|GoReleases' -v -timeout 30m
      - go test ./cmd/instrument -thorough -run 'HooksWith|HooksUnder' -v -timeout 60m

  paths:
    desc: Halve each step of seeded real programs, and see that only those on the critical path shorten the request (needs a quiet machine)
    cmd: go test ./cmd/instrument -thorough -run HalvingSteps -v

  goldmark:
    desc: Compare CPU and bytes by function with pprof's on the plain build of a real library (fetches it as a Go module)
    cmd: go test ./cmd/instrument -goldmark -run AgreeWithPprof -v -timeout 20m

  hangs:
    desc: Diagnose the toolchain's GoKer bugs against Go's leak profile, and check that passing tests of the standard library raise no alarm
    cmd: go test ./cmd/instrument -hangs -run 'HangsOfGoKer|HangsAreNotFound' -v -timeout 30m

  peers:
    desc: Follow requests between two processes of grpc-go, and into a nats-server, in network namespaces with skewed clocks (needs unshare and ip)
    cmd: go test ./cmd/instrument -peers -run RealPeers -v -timeout 30m

  reference:
    desc: Compare with outside tools' own readers, and find the requests of grpc-go and x/net
    cmd: go test -C internal/reference -v ./...

  spark:
    desc: Run the manual's queries on a Spark cluster on loopback, over the logs of 20 simulated hosts (needs Java 17 and micromamba)
    cmd: |
      home=${XDG_CACHE_HOME:-$HOME/.cache}/instrument-spark
      [ -x "$home/bin/spark-sql" ] || micromamba create -q -y -p "$home" -c conda-forge pyspark
      PATH=$home/bin:$PATH go test ./cmd/instrument -spark -run OnSpark -v -timeout 20m

  wine:
    desc: Run the recorder and the command for Windows under Wine (Debian's wine, wine64 and binutils)
    cmd: go test ./cmd/instrument -wine -run UnderWine -v -timeout 20m

  btrfs:
    desc: Fill a btrfs disk under a running program (needs root and Debian's btrfs-progs)
    cmd: go test ./cmd/instrument -btrfs -run FullBtrfs -v

  fuzz:
    desc: Run every fuzz target for TIME (default 1m)
    cmd: |
      for package in $(go list ./...); do
        for target in $(go test -list '^Fuzz' "$package" | grep '^Fuzz' || true); do
          go test -run '^$' -fuzz "^$target\$" -fuzztime '{{.TIME | default "1m"}}' "$package"
        done
      done

  dist:
    desc: Build release archives in dist/
    vars:
      VERSION:
        sh: git describe --tags --always --dirty
    cmds:
      - rm -rf dist
      - for: [linux/amd64, linux/arm64, darwin/amd64, darwin/arm64, windows/amd64]
        cmd: bash .ci/archive '{{.VERSION}}' {{.ITEM}} dist

  install-check:
    desc: Install from an archive, with go install and with go get -tool, and run the main job with each
    cmd: bash .ci/install
