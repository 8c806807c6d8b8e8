//go:build !unix

package files

// traceOf finds nothing that a program cannot set, so every file is read.
func traceOf(string) Trace { return Trace{} }
