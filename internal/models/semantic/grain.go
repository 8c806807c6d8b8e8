package semantic

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Grain is a step of time, such as a day. The empty one is none.
type Grain string

// The grains that code names.
const (
	Day  Grain = "day"
	Week Grain = "week"
)

var grains = []Grain{"nanosecond", "microsecond", "millisecond", "second", "minute", "hour", Day, Week, "month", "quarter", "year"}

// Size orders the grains. It is -1 for one that is unknown.
func (g Grain) Size() int { return slices.Index(grains, Grain(strings.ToLower(string(g)))) }

// Coarser returns the longer of two grains.
func (g Grain) Coarser(other Grain) Grain {
	if other.Size() > g.Size() {
		return other
	}
	return g
}

// Window is a length of time, such as 7 days.
type Window struct {
	Count int
	Grain Grain
}

// ParseWindow reads a length. An empty text gives the zero value.
func ParseWindow(text string) (Window, error) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 {
		return Window{}, nil
	}
	count, err := strconv.Atoi(words[0])
	grain := Grain(strings.TrimSuffix(words[len(words)-1], "s"))
	if err != nil || count < 0 || len(words) != 2 {
		return Window{}, fmt.Errorf("%q is no length of time, such as 7 days", text)
	}
	return Window{count, grain}, nil
}
