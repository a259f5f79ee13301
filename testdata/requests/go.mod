module example.com/requests

go 1.26.0

require golang.org/x/sync v0.25.0
