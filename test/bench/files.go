package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// csvCopy is the sources as CSV files, with what it takes to read and check them.
type csvCopy struct {
	readCSV, declared, inferred string
	// digestSQL sums up every value of the tables in the schema raw.
	digestSQL, digest string
}

func (b *bench) writeCSV() (c csvCopy, err error) {
	p := b.newSources(false)
	c.readCSV = "create schema raw;"
	c.inferred = "sources:\n- name: raw\n  schema: raw\n  tables:\n"
	c.declared = c.inferred
	var digests []string
	for _, table := range []string{"customers", "orders", "items"} {
		path := "../" + table + ".csv" // from any project
		p.exec(untimed, fmt.Sprintf("copy raw.%s to '%s'", table, filepath.FromSlash(path)))
		described := p.rows("select column_name, column_type from (describe raw." + table + ")")
		columns, err := csv.NewReader(strings.NewReader(described)).ReadAll()
		if err != nil {
			return c, err
		}
		var types, declarations, values []string
		for _, column := range columns {
			types = append(types, fmt.Sprintf("%s: '%s'", column[0], column[1]))
			declarations = append(declarations, fmt.Sprintf("{name: %s, data_type: '%s'}", column[0], column[1]))
			values = append(values, column[0]+"::"+column[1])
		}
		c.readCSV += fmt.Sprintf("create table raw.%s as from read_csv('%s', header = true, auto_detect = false, columns = {%s});",
			table, path, strings.Join(types, ", "))
		entry := fmt.Sprintf("  - name: %s\n    path: %s\n", table, path)
		c.inferred += entry
		c.declared += entry + "    columns: [" + strings.Join(declarations, ", ") + "]\n"
		digests = append(digests, fmt.Sprintf("(select sum(hash(%s)) from raw.%s)", strings.Join(values, ", "), table))
	}
	c.digestSQL = "select " + strings.Join(digests, ", ")
	c.digest = p.rows(c.digestSQL)
	return c, p.err
}

func (b *bench) landing() error {
	const floor = "`read_csv`"
	c, err := b.writeCSV()
	if err != nil {
		return err
	}
	land := func(name, sources string) error {
		p := b.newProject("landing")
		p.write("models/sources.yml", sources)
		p.time(work{name: name, yardstick: floor, goal: 1.6}, "run")
		p.expect(c.digestSQL, c.digest)
		return p.err
	}
	return b.repeatedly(func() error {
		p := b.newProject("floor")
		if !b.tenfold {
			p.exec(work{name: floor}, c.readCSV)
			p.expect(c.digestSQL, c.digest)
		}
		return errors.Join(p.err, land("Landing, types declared", c.declared), land("Landing, types inferred", c.inferred))
	})
}

type lineCounter int

func (n *lineCounter) Write(p []byte) (int, error) {
	*n += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// output prints many rows, for the heap that it takes.
func (b *bench) output() error {
	p, rows := b.newProject("output"), b.rows/4
	for _, format := range []string{"csv", "json", "table"} {
		var lines lineCounter
		s := p.dvkit(&lines, "query", "--format", format, fmt.Sprintf("select i, 'row ' || i as label from range(%d) r(i)", rows))
		if p.err == nil && int(lines) < rows {
			return fmt.Errorf("%d rows were printed as %d lines of %s", rows, lines, format)
		}
		p.record(work{name: "`query` as " + format}, s)
	}
	return p.err
}
