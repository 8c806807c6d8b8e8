package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
)

const vaultSchema = "vault"

func (b *bench) newVault() *project {
	p := b.newProject("vault")
	p.write("models/vault.yml", vaultYAML)
	return p
}

// load runs dvkit run, and checks what the vault then holds.
func (p *project) load(w work, want counts) {
	p.time(w, "run", "--schema", vaultSchema)
	p.expectCounts(vaultSchema, want, ghosts)
}

// appendOnly times two more deliveries from sources that promise never to change a row. w has the start of the names.
func (p *project) appendOnly(w work, want counts) {
	tables := regexp.MustCompile(`\{name: (customers|orders|items)\}`)
	p.write("models/vault.yml", tables.ReplaceAllString(vaultYAML, "{name: $1, append_only: true}"))
	p.time(untimed, "build", "--schema", vaultSchema)
	for i, command := range []string{"build", "run"} {
		p.exec(untimed, nextDay(2+i)+"checkpoint")
		want.deliver(2 + i)
		timed := w
		timed.name += "`" + command + "` with `append_only`"
		p.time(timed, command, "--schema", vaultSchema)
		p.expectCounts(vaultSchema, want, ghosts)
	}
}

// floor times the least work for the first delivery, and then for the second.
func (p *project) floor(name string, rows int) {
	want := firstCounts(rows)
	p.exec(work{name: name}, floorHashes("")+floorSQL)
	p.expectCounts("floor", want, 0)
	if p.dsn != databaseFile {
		p.exec(untimed, floorIndexesSQL)
	}
	p.exec(untimed, nextDay(1)+"checkpoint")
	want.deliver(1)
	p.exec(work{name: name + " of a second delivery", yardstick: name}, floorHashes("where loaded_at >= date '2024-01-02'")+floorNextDaySQL)
	p.expectCounts("floor", want, 0)
}

// timeSeals drops the sources, which leaves verify only the work that a first load does for its seals: to digest each row.
func (p *project) timeSeals(name, firstLoad string) {
	p.exec(untimed, "drop schema raw cascade")
	// A tenth on top of a load is an eleventh of the whole.
	p.time(work{name: name, yardstick: firstLoad, goal: 0.09}, "verify", "--schema", vaultSchema)
}

func (b *bench) newSources(ownDates bool) *project {
	p := b.newProject("sources")
	p.exec(untimed, firstDay(b.rows, ownDates))
	return p
}

// noteJournal reports the size of what the loads remember.
func (p *project) noteJournal(when string) {
	if size := p.rows("select sum(length(entry)) from " + vaultSchema + "._dvkit_state"); p.err == nil {
		p.bench.results.notes = append(p.bench.results.notes, fmt.Sprintf("Journal %s: %s characters.", when, size))
	}
}

func (b *bench) embeddedLoads() error {
	const floor, firstLoad = "Floor", "First load"
	sources, rounds := b.newSources(false), 0
	return b.repeatedly(func() error {
		if !b.tenfold {
			p := b.newProject("floor")
			p.copyDatabase(sources)
			p.floor(floor, b.rows)
			if p.err != nil {
				return p.err
			}
		}
		p, want := b.newVault(), firstCounts(b.rows)
		p.copyDatabase(sources)
		p.load(work{name: firstLoad, yardstick: floor, goal: 1.3}, want)
		if b.wants("verify") {
			p.time(work{name: "`verify`", yardstick: floor, goal: 2}, "verify", "--schema", vaultSchema)
		}
		if b.wants("seals") && !b.tenfold {
			withoutSources := b.newProject("seals")
			withoutSources.write("models/vault.yml", vaultYAML)
			withoutSources.copyDatabase(p)
			withoutSources.timeSeals("Seals", firstLoad)
			p.err = withoutSources.err
		}
		if !b.wants("load") {
			return p.err
		}
		p.exec(untimed, nextDay(1))
		want.deliver(1)
		p.load(work{name: "Second delivery", yardstick: floor, goal: 0.098}, want)
		p.load(work{name: "Nothing new", yardstick: floor, goal: 0.04}, want)
		p.exec(untimed, lateRowSQL)
		want.itemVersions += 2
		p.load(work{name: "One late row", yardstick: floor, goal: 0.25}, want)
		if !b.tenfold {
			p.appendOnly(work{yardstick: floor, goal: 0.06}, want)
		}
		rounds++
		if rounds == 1 {
			p.noteJournal(fmt.Sprintf("for %d items in five deliveries", b.rows))
		}
		return p.err
	})
}

func (b *bench) spill() error {
	if !b.tenfold {
		return nil
	}
	p := b.newVault()
	p.exec(untimed, firstDay(b.rows, false))
	p.write("dvkit.yml", fmt.Sprintf("name: bench\ntargets:\n  dev:\n    settings: {memory_limit: %q}\n", b.memoryLimit))
	p.load(work{name: "First load within " + b.memoryLimit}, firstCounts(b.rows))
	return p.err
}

// daily loads each delivery in a run of its own. It compares the few after the first with the few after the last.
func (b *bench) daily() error {
	for _, ownDates := range []bool{false, true} {
		kind := "one `ldts` a day"
		if ownDates {
			kind = "an `ldts` for each row"
		}
		early := work{name: "Delivery 2, " + kind}
		late := work{name: fmt.Sprintf("Delivery %d, %s", b.deliveries+1, kind), yardstick: early.name, goal: 2}
		p, want := b.newVault(), firstCounts(b.rows)
		p.exec(untimed, firstDay(b.rows, ownDates))
		p.load(untimed, want)
		for days := 1; days < b.deliveries+b.repeat; days++ {
			p.exec(untimed, nextDay(days))
			want.deliver(days)
			switch {
			case days <= b.repeat:
				p.load(early, want)
			case days >= b.deliveries:
				p.load(late, want)
			default:
				p.time(untimed, "run", "--schema", vaultSchema)
			}
		}
		p.noteJournal(fmt.Sprintf("after %d deliveries, %s", b.deliveries+b.repeat, kind))
		if p.err != nil {
			return p.err
		}
	}
	return nil
}

func (b *bench) serverLoads() error {
	if b.server == "" {
		b.results.notes = append(b.results.notes, "PostgreSQL was not measured: run make bench-postgres.")
		return nil
	}
	const floor, firstLoad = "PostgreSQL: floor", "PostgreSQL: first load"
	return b.repeatedly(func() error {
		want := firstCounts(b.serverRows)
		if err := b.inNewDatabase(func(p *project) { p.floor(floor, b.serverRows) }); err != nil {
			return err
		}
		return b.inNewDatabase(func(p *project) {
			p.load(work{name: firstLoad, yardstick: floor, goal: 1.5}, want)
			p.exec(untimed, nextDay(1)+"checkpoint")
			want.deliver(1)
			p.load(work{name: "PostgreSQL: second delivery", yardstick: floor, goal: 0.19}, want)
			p.exec(untimed, lateRowSQL)
			want.itemVersions += 2
			p.load(work{name: "PostgreSQL: one late row", yardstick: floor}, want)
			p.appendOnly(work{name: "PostgreSQL: ", yardstick: floor, goal: 0.10}, want)
			p.timeSeals("PostgreSQL: seals", firstLoad)
		})
	})
}

// inNewDatabase makes a database with the first day's sources on the server, and drops it afterwards.
func (b *bench) inNewDatabase(steps func(*project)) error {
	return b.inEmptyDatabase(func(p *project) {
		p.exec(untimed, firstDay(b.serverRows, false)+"vacuum analyze raw.customers, raw.orders, raw.items; checkpoint")
		steps(p)
	})
}

func (b *bench) inEmptyDatabase(steps func(*project)) error {
	address, err := url.Parse(b.server)
	if err != nil {
		return errors.New("DVKIT_TEST_DSN is not a URL")
	}
	address.Path = fmt.Sprintf("dvkit_bench_%d", os.Getpid())
	server, p := b.newProject("server"), b.newVault()
	server.dsn, p.dsn = b.server, address.String()
	server.exec(untimed, "create database "+address.Path)
	if server.err != nil {
		return server.err
	}
	steps(p)
	server.exec(untimed, "drop database "+address.Path+" with (force)")
	return errors.Join(p.err, server.err)
}
