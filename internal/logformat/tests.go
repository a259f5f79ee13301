package logformat

// TagTest says which test a goroutine runs. Its fields are: goroutine, origin, name.
const TagTest Tag = 't' | 'e'<<8 | 's'<<16 | 't'<<24
