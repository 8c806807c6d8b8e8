package main

import (
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

var (
	//go:embed workload/nightly.yml
	nightlyYAML string
	//go:embed workload/nightly-lookups.sql
	nightlyLookupsSQL string
	//go:embed workload/nightly-counts.sql
	nightlyCountsSQL string
)

// timedNights is how many builds give each median.
const timedNights = 5

func dateOf(day int) string {
	return time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// deliverParcels writes a day's file. A fifth of its rows change a parcel of the day before, and the others are new.
func (p *project) deliverParcels(day, rows int) {
	date := dateOf(day)
	firstNew := day * rows * 4 / 5
	text := []byte("scanned_on,parcel_no,sender_no,state,weight\n")
	for n := firstNew - rows/5; n < firstNew+rows*4/5; n++ {
		state := "accepted"
		if n < firstNew {
			state = "delivered"
		}
		text = fmt.Appendf(text, "%s,%d,S%d,%s,%d.%02d\n", date, n, n*104729%(5*rows), state, n%997, n%89)
	}
	p.write("parcels/"+date+".csv", string(text))
}

// nights times the build of one more file, once a vault has had some days.
func (p *project) nights(w work, days int) {
	rows := p.bench.rows / 200
	p.write("models/vault.yml", nightlyYAML)
	for day := 1; day <= days+timedNights; day++ {
		p.deliverParcels(day, rows)
		if day == days {
			p.time(untimed, "build", "--schema", vaultSchema)
		} else if day > days {
			p.time(w, "build", "--schema", vaultSchema)
		}
	}
	p.expect("select count(*) from "+vaultSchema+".parcel_s", strconv.Itoa((days+timedNights)*rows+ghosts))
}

// timeScans times, by itself, the part of a night's build that must read the whole vault.
func (p *project) timeScans(prefix, yardstick string, day int) {
	w, query := work{name: prefix + "Its key lookups alone", yardstick: yardstick}, nightlyLookupsSQL
	if p.dsn != databaseFile {
		w.name, query = prefix+"Its row counts alone", nightlyCountsSQL
	}
	for range timedNights {
		p.time(w, "query", "--", strings.ReplaceAll(query, ":day", dateOf(day)))
	}
}

// nightly compares a daily build after many days with one after a thirtieth as many.
func (b *bench) nightly() error {
	return b.onEngine(func(prefix string, within place) error {
		name := func(days int) string { return fmt.Sprintf("%s`build` of a daily file after %d days", prefix, days) }
		few := max(1, b.days/30)
		return errors.Join(
			within(func(p *project) { p.nights(work{name: name(few)}, few) }),
			within(func(p *project) {
				p.nights(work{name: name(b.days), yardstick: name(few), goal: 1.5}, b.days)
				p.timeScans(prefix, name(few), b.days+timedNights)
			}))
	})
}

// place runs some steps in an empty database.
type place func(steps func(*project)) error

// onEngine takes a measure on the server if there is one, and else on DuckDB. prefix is for the names of its rows.
func (b *bench) onEngine(take func(prefix string, within place) error) error {
	if b.server != "" {
		return take("PostgreSQL: ", b.inEmptyDatabase)
	}
	return take("", func(steps func(*project)) error {
		p := b.newProject("embedded")
		steps(p)
		return p.err
	})
}
