version: "2"
run:
  timeout: 8m
linters:
  default: standard
  enable: [misspell, nolintlint, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
