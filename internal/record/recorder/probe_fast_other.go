//go:build !amd64 || purego

package recorder

func loadAssembly() {}
