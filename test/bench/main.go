// Command bench times the dvkit binary against yardsticks, as docs/reference/performance.md describes.
//
// It reaches databases only through that binary, so both sides run on the same engine.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// size is how much work a measure does.
type size struct {
	rows, serverRows, entities, repeat int
	// tenfold marks the large run. It is compared with the usual one, so it needs no yardstick.
	tenfold bool
}

const usualRows = 2_000_000

type bench struct {
	size
	binary, server, memoryLimit string
	deliveries, days            int
	wanted                      []string
	// dir is emptied after each measure.
	dir     string
	log     io.Writer
	results *results
}

type measure struct {
	names []string
	run   func(*bench) error
	grows bool
}

var measures = []measure{
	{[]string{"load", "verify", "seals"}, (*bench).embeddedLoads, true},
	{[]string{"spill"}, (*bench).spill, true},
	{[]string{"postgres"}, (*bench).serverLoads, false},
	{[]string{"daily"}, (*bench).daily, false},
	{[]string{"nightly"}, (*bench).nightly, false},
	{[]string{"growth"}, (*bench).growing, false},
	{[]string{"removals"}, (*bench).removals, false},
	{[]string{"landing"}, (*bench).landing, true},
	{[]string{"extract"}, (*bench).extract, false},
	{[]string{"output"}, (*bench).output, true},
	{[]string{"generate"}, (*bench).generate, true},
	{[]string{"wide-build"}, (*bench).wideBuild, true},
	{[]string{"demo"}, (*bench).demo, false},
}

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, out, log io.Writer) error {
	var known []string
	for _, m := range measures {
		known = append(known, m.names...)
	}
	b := bench{log: log, results: new(results), server: os.Getenv("DVKIT_TEST_DSN")}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(log)
	flags.StringVar(&b.binary, "dvkit", "bin/dvkit", "the `binary` to measure")
	only := flags.String("only", strings.Join(known, ","), "the `measures` to take")
	flags.IntVar(&b.rows, "rows", usualRows, "line items on DuckDB")
	flags.IntVar(&b.serverRows, "postgres-rows", 500_000, "line items on the PostgreSQL server that DVKIT_TEST_DSN names")
	flags.IntVar(&b.entities, "entities", 500, "stages and entities of the wide vault")
	flags.IntVar(&b.deliveries, "deliveries", 100, "deliveries that the measure daily loads before it times the next")
	flags.IntVar(&b.days, "days", 300, "daily files that the measure nightly loads before it times the next")
	flags.IntVar(&b.repeat, "repeat", 3, "runs to take the median of")
	flags.StringVar(&b.memoryLimit, "memory-limit", "4GB",
		"DuckDB's `limit` in the measure spill, which is taken only at ten times the size")
	tenfold := flags.Bool("tenfold", true, "also run once at ten times the size")
	if err := flags.Parse(args); err != nil {
		return err
	}
	b.wanted = strings.Split(*only, ",")
	for _, name := range append(flags.Args(), b.wanted...) {
		if !slices.Contains(known, name) || flags.NArg() > 0 {
			return fmt.Errorf("cannot use %q; -only takes some of %s", name, strings.Join(known, ","))
		}
	}
	switch {
	case min(b.rows, b.serverRows) < 1000 || b.rows%40 != 0 || b.serverRows%40 != 0:
		return errors.New("-rows and -postgres-rows take a multiple of 40, from 1000")
	case b.entities < 10 || b.entities%5 != 0:
		return errors.New("-entities takes a multiple of 5, from 10")
	case b.days < 2:
		return errors.New("-days must be at least 2")
	case b.repeat < 1 || b.deliveries <= b.repeat:
		return errors.New("-repeat must be at least 1, and -deliveries more than that")
	}
	var err error
	b.binary, err = filepath.Abs(b.binary)
	if err != nil {
		return err
	}
	// What was measured before a failure is still worth printing.
	defer b.results.print(out)
	if err := b.takeAll(); err != nil || !*tenfold {
		return err
	}
	b.size = size{rows: 10 * b.rows, entities: 10 * b.entities, repeat: 1, tenfold: true}
	return b.takeAll()
}

func (b *bench) wants(name string) bool { return slices.Contains(b.wanted, name) }

func (b *bench) takeAll() (err error) {
	for _, m := range measures {
		if !slices.ContainsFunc(m.names, b.wants) || b.tenfold && !m.grows {
			continue
		}
		b.dir, err = os.MkdirTemp("", "dvkit-bench")
		if err != nil {
			return err
		}
		if err := errors.Join(m.run(b), os.RemoveAll(b.dir)); err != nil {
			return fmt.Errorf("%s: %w", m.names[0], err)
		}
	}
	return nil
}

// repeatedly runs a round as often as the size asks.
func (b *bench) repeatedly(round func() error) error {
	for range b.repeat {
		if err := round(); err != nil {
			return err
		}
	}
	return nil
}
