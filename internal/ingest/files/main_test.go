package files

import (
	"flag"
	"testing"
)

// TestMain seeds the property tests. The command line is read later, and wins.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
