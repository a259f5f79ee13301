package fresh

// A generated tree has its own version of this file.

func programFiles() []file { return nil }

func testFiles() []file { return nil }

var folders []folder
