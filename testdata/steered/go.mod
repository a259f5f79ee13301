module example.com/steered

go 1.21
