module example.com/recorder

go 1.22

require github.com/instrument/instrument/runtime/timelog v0.0.0

replace github.com/instrument/instrument/runtime/timelog => ../../runtime/timelog
