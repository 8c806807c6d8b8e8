// Package life_test simulates the life of a vault through the command line, and holds it against a model of the laws of loading.
package life_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dvkit/dvkit/internal/cli"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

var (
	lives = flag.Int("lives", 0, "how many lives to simulate (default 12, or 1 under -short)")
	seed  = flag.Uint64("seed", 1, "the seed of the first life; each further life takes the next number")
	story = flag.Bool("story", false, "print the steps and logs of lives that pass too")
)

// asProgram is the variable that makes the test binary act as dvkit, so that there is a process to kill.
const asProgram = "LIFE_AS_DVKIT"

func TestMain(m *testing.M) {
	engine.LargeTable = 0 // so that these small tables take the paths of large ones
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	m.Run()
}

func TestLives(t *testing.T) {
	count := *lives
	switch {
	case count > 0:
	case testing.Short():
		count = 1
	default:
		count = 12
	}
	totals := &tally{counts: map[string]int{}}
	t.Cleanup(func() { fmt.Print(totals) })
	for n := range uint64(count) {
		t.Run(fmt.Sprint(*seed+n), func(t *testing.T) {
			t.Parallel()
			l := newLife(t, *seed+n, totals)
			defer l.end()
			l.live()
		})
	}
}

// tally counts what all lives did and checked, so that a check that never applies shows.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *tally) add(group, what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[group+": "+what]++
}

func (c *tally) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.counts)) {
		fmt.Fprintf(&text, "%7d  %s\n", c.counts[name], name)
	}
	return text.String()
}
