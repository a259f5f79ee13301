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
      - {linters: [exhaustive], path-except: ^internal/(read|analysis)/}
      - {linters: [exhaustive], path: _test\.go$}
formatters:
  enable: [gofmt]
