module github.com/instrument/instrument/analyze/internal/reference

go 1.26.0

require (
	github.com/instrument/instrument v0.0.0
	golang.org/x/exp v0.0.0-20261121134650-e1094eeca1b5
)

require golang.org/x/sync v0.25.0 // indirect

replace github.com/instrument/instrument => ../../..
