//go:build unix

package crash_test

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/dvkit/dvkit/test/testproject"
)

var (
	kills = flag.Int("kills", 6, "how many runs to kill")
	seed  = flag.Uint64("seed", 1, "the seed of the instants")
)

// step is a change to the project and the call that follows it, with what an unbroken call took and left.
type step struct {
	change func(*testproject.Project)
	call   string
	took   time.Duration
	want   contents
}

func delivery(day int) step {
	return step{change: func(p *testproject.Project) { deliver(p, day) }, call: "build"}
}

func rehashTo(settings string) step {
	return step{change: func(p *testproject.Project) { p.Settings("hash: " + settings) }, call: "rehash"}
}

// rehearse fills in the steps from an unbroken life.
func rehearse(t *testing.T, life []step) {
	t.Helper()
	p := newShop(t)
	for i := range life {
		s := &life[i]
		s.change(p)
		c := command(p, strings.Fields(s.call)...).start(t)
		start := time.Now()
		if c.wait() != 0 {
			t.Fatalf("unbroken %s:\n%s", s.call, c.said())
		}
		s.took, s.want = time.Since(start), contentsOf(p)
	}
}

// timing says whether an accident broke a call.
type timing int

const (
	tooEarly timing = iota
	inTime
	tooLate
)

// breakLives lives a life again and again, with an accident at a random instant of each call,
// until enough calls were broken.
func breakLives(t *testing.T, life []step, enough int, accident func(*testing.T, *process) timing) {
	t.Helper()
	rehearse(t, life)
	random, broken, total := rand.New(rand.NewPCG(*seed, 0)), map[string]int{}, 0
	midWrite := map[string]int{}
	for total < enough && !t.Failed() {
		t.Run("life", func(t *testing.T) {
			p := newShop(t)
			for i := 0; i < len(life) && total < enough; i++ {
				s := &life[i]
				s.change(p)
				// One time in three, the call that should recover is broken too.
				for again := true; again && total < enough; again = random.IntN(3) == 0 {
					c := command(p, strings.Fields(s.call)...).start(t)
					instant := time.Duration(random.Float64() * float64(s.took))
					time.Sleep(instant)
					// The span follows the machine's speed, so that about one instant in six falls after the end.
					switch accident(t, c) {
					case inTime:
						broken[s.call]++
						total++
						s.took += s.took / 25
					case tooEarly:
						s.took += s.took / 25
					case tooLate:
						s.took -= s.took / 5
					}
					t.Logf("step %d, %s, at %v: %v after %d lines", i, s.call, instant, c.ProcessState, strings.Count(c.said(), "\n"))
				}
				recovers(t, p, s.want, strings.Fields(s.call)...)
			}
			for _, call := range p.Rows("select min(command) from $schema._dvkit_runs group by run_id having count(*) = 1") {
				midWrite[call]++
			}
		})
	}
	t.Logf("broken calls: %v; between their start and end in the run log: %v", broken, midWrite)
}

func kill(t *testing.T, c *process) timing {
	t.Helper()
	must(t, c.Process.Kill())
	status := c.wait()
	if status > 0 && !nothingLeft.MatchString(c.said()) {
		t.Fatalf("it failed before it was killed:\n%s", c.said())
	}
	if status == killed {
		return inTime
	}
	return tooLate
}

func TestKills(t *testing.T) {
	breakLives(t, []step{
		delivery(1),
		rehashTo("{algorithm: sha256}"),
		delivery(3),
		{call: "rehash", change: func(p *testproject.Project) { // a new payload column is filled from the source
			p.Write("models/vault.yml", strings.Replace(shopVault, "columns: [colour]", "columns: [colour, maker]", 1))
		}},
		delivery(2), // late
		rehashTo("{encoding: binary}"),
	}, *kills, kill)
}
