package cli

import (
	"os"
	"runtime/debug"
)

// Go lets the heap double between collections. A large model fills most of it for the whole run, which waits for the engine.
const (
	manyNodes = 5000
	thriftyGC = 25
	// loadingGC holds while the model's size is not known yet.
	loadingGC = 50
)

// collectAt sets the percentage by which the heap may grow, unless the user has set GOGC.
func collectAt(percent int) (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(before) }
}
