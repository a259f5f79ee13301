package fresh

// A generated tree has its own version of this file.

const (
	stamp    = ""
	mayUseOS = false
)

var (
	files   []file
	folders []folder
)
