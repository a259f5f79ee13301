module example.com/turmoil

go 1.24
