package format2

import "github.com/instrument/instrument/runtime/logformat"

// TagTest says which test a goroutine runs. Its fields are: goroutine, origin, name.
const TagTest logformat.Tag = 't' | 'e'<<8 | 's'<<16 | 't'<<24
