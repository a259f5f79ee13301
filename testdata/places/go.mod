module places

go 1.22
