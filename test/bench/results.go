package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
)

// work is something that is timed. It may take goal times as long as its yardstick; 0 sets no goal.
type work struct {
	name, yardstick string
	goal            float64
	// anyHeap is set where the heap follows the model's size, not the rows.
	anyHeap bool
}

var untimed work

const (
	tenfoldGoal = 11
	heapGoalMB  = 150
)

type sample struct {
	took               time.Duration
	residentMB, heapMB int
}

type series struct {
	work
	samples []sample
}

type results struct {
	series []*series
	notes  []string
}

func (r *results) find(name string) *series {
	if i := slices.IndexFunc(r.series, func(s *series) bool { return s.name == name }); i >= 0 {
		return r.series[i]
	}
	return nil
}

// add returns the name of the row that the sample went to.
func (r *results) add(w work, tenfold bool, s sample) string {
	if tenfold {
		w = work{w.name + ", tenfold", w.name, tenfoldGoal, w.anyHeap}
	}
	found := r.find(w.name)
	if found == nil {
		found = &series{work: w}
		r.series = append(r.series, found)
	}
	found.samples = append(found.samples, s)
	slices.SortFunc(found.samples, func(a, b sample) int { return cmp.Compare(a.took, b.took) })
	return w.name
}

func (s *series) median() float64 {
	n := len(s.samples)
	return (s.samples[(n-1)/2].took + s.samples[n/2].took).Seconds() / 2
}

// print writes a Markdown table.
func (r *results) print(out io.Writer) {
	fmt.Fprintln(out, "| Work | Median, s | Range, s | Against | Ratio | Goal | Peak MB | Go heap MB |\n|---|--:|--:|---|--:|---|--:|--:|")
	for _, s := range r.series {
		var spread, against, ratio, goal string
		if n := len(s.samples); n > 1 {
			spread = fmt.Sprintf("%.3f-%.3f", s.samples[0].took.Seconds(), s.samples[n-1].took.Seconds())
		}
		if yardstick := r.find(s.yardstick); yardstick != nil {
			times := s.median() / yardstick.median()
			against, ratio = s.yardstick, fmt.Sprintf("%.3g", times)
			if s.goal > 0 {
				goal = fmt.Sprintf("%g%s", s.goal, missed(times > s.goal))
			}
		}
		var resident, heap int
		for _, one := range s.samples {
			resident, heap = max(resident, one.residentMB), max(heap, one.heapMB)
		}
		fmt.Fprintf(out, "| %s | %.3f | %s | %s | %s | %s | %s | %s%s |\n", s.name, s.median(), spread, against, ratio, goal,
			megabytes(resident), megabytes(heap), missed(heap >= heapGoalMB && !s.anyHeap))
	}
	for _, note := range r.notes {
		fmt.Fprintf(out, "\n%s\n", note)
	}
}

func missed(is bool) string {
	if is {
		return " **missed**"
	}
	return ""
}

func megabytes(n int) string {
	if n == 0 {
		return "-"
	}
	return strconv.Itoa(n)
}
