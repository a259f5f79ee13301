module example.com/seeded

go 1.26.0
