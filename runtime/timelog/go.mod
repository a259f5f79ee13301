module github.com/instrument/instrument/runtime/timelog

go 1.18
