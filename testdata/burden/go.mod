module example.com/burden

go 1.24
