version: "2"
run:
  timeout: 8m
linters:
  default: standard
  enable: [exhaustive, misspell, nolintlint, unconvert]
  settings:
    exhaustive:
      # A switch that maps kinds has no default, and so must name each new one.
      default-signifies-exhaustive: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # In the analyzer, a switch that forgets a kind of event loses it in silence.
      - {linters: [exhaustive], path-except: ^analyze/internal/}
      - {linters: [exhaustive], path: _test\.go$}
      # It is deprecated for other modules; tests here still make logs with it.
      - {linters: [staticcheck], text: "SA1019: .*analyze.Join"}
formatters:
  enable: [gofmt]
