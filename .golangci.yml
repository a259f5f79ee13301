version: "2"
run:
  timeout: 8m
linters:
  default: standard
  enable: [misspell, nolintlint, unconvert]
  exclusions:
    presets: [std-error-handling]
    rules:
      # It is deprecated for other modules; tests here still make logs with it.
      - {linters: [staticcheck], text: "SA1019: .*analyze.Join"}
formatters:
  enable: [gofmt]
