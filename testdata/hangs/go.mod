module hangs

go 1.22
