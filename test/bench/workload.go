package main

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
)

var (
	//go:embed workload/vault.yml
	vaultYAML string
	//go:embed workload/first-day.sql
	firstDaySQL string
	//go:embed workload/next-day.sql
	nextDaySQL string
	//go:embed workload/late-row.sql
	lateRowSQL string
	//go:embed workload/floor.sql
	floorSQL string
	//go:embed workload/floor-hashes.sql
	floorHashesSQL string
	//go:embed workload/floor-next-day.sql
	floorNextDaySQL string
	//go:embed workload/floor-indexes.sql
	floorIndexesSQL string
)

// firstDay makes the sources. With ownDates, each row of a table has its own load date within the day.
func firstDay(rows int, ownDates bool) string {
	tick := 0
	if ownDates {
		tick = 86_399_000_000 / rows
	}
	return strings.NewReplacer(":rows", strconv.Itoa(rows), ":tick", strconv.Itoa(tick)).Replace(firstDaySQL)
}

func nextDay(days int) string { return strings.ReplaceAll(nextDaySQL, ":days", strconv.Itoa(days)) }

func floorHashes(where string) string { return strings.ReplaceAll(floorHashesSQL, ":where", where) }

// ghosts is the number of ghost records in each table of the vault.
const ghosts = 2

// counts is how many rows the vault should hold. It is worked out from the workload's formulas, apart from any engine.
type counts struct {
	items                                         int
	customerVersions, orderVersions, itemVersions int
}

func firstCounts(rows int) counts { return counts{rows, rows / 40, rows / 4, rows} }

// deliver adds the changes of nextDay.
func (c *counts) deliver(days int) {
	for key := (days - 1) % 101; key <= c.items/4; key += 101 {
		switch {
		case key == 0:
		case key%2 == 0:
			c.orderVersions++
		default:
			c.itemVersions += 4
			if key <= c.items/40 {
				c.customerVersions++
			}
		}
	}
}

// expectCounts checks the eight tables, each of which has extra rows beyond the counts.
func (p *project) expectCounts(schema string, c counts, extra int) {
	var queries, want []string
	for _, table := range []struct {
		name string
		rows int
	}{
		{"customer_h", c.items / 40}, {"order_h", c.items / 4}, {"part_h", c.items / 30},
		{"order_customer_l", c.items / 4}, {"item_l", c.items},
		{"customer_s", c.customerVersions}, {"order_s", c.orderVersions}, {"item_s", c.itemVersions},
	} {
		queries = append(queries, fmt.Sprintf("(select count(*) from %s.%s) as %[2]s", schema, table.name))
		want = append(want, strconv.Itoa(table.rows+extra))
	}
	p.expect("select "+strings.Join(queries, ", "), strings.Join(want, ","))
}
