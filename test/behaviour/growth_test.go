package behaviour

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/dvkit/dvkit/test/testproject"
)

func TestTheJournalDoesNotGrowWithTheRows(t *testing.T) {
	testproject.EmbeddedOnly(t, "range makes the rows")
	t.Parallel()
	size := func(rows int) int {
		p := parts(t)
		// Every row has its own load date, within the same ten hours.
		p.Exec(fmt.Sprintf(`insert into $schema.parts
			select i, 'red', timestamp '2024-01-01' + to_seconds(i * 36000 // %[1]d) from range(%[1]d) as t (i)`, rows))
		p.Build()
		bytes, err := strconv.Atoi(p.Rows("select sum(length(entry)) from $schema._dvkit_state")[0])
		if err != nil {
			t.Fatal(err)
		}
		return bytes
	}
	if few, many := size(12000), size(72000); many > few*11/10 {
		t.Errorf("the journal takes %d bytes for 12,000 rows, and %d for 72,000", few, many)
	}
}

func TestHashedRowsSpillPastTheMemoryLimit(t *testing.T) {
	testproject.EmbeddedOnly(t, "memory_limit is DuckDB's")
	t.Parallel()
	const target = "targets: {dev: {threads: 1, settings: {threads: 1, memory_limit: 100MB, temp_directory: %q}}}"
	p := parts(t, fmt.Sprintf(target, ""))
	p.Write("models/vault.yml", `
sources: [{name: raw, schema: $schema, tables: [{name: notes}]}]
stages: [{name: stg_notes, source_model: {raw: notes}, ldts: loaded_at, rsrc: '!notes', hashed_columns: {hk_note: [note]}}]
hubs: [{name: note_h, hashkey: hk_note}]
`)
	p.Exec(`create view $schema.notes as
		select repeat('x', 500) || i % 10 as note, timestamp '2024-01-01' as loaded_at from range(250000) as t (i)`)
	p.Run(1, "run").Says("Out of Memory", "temp_directory")
	p.Settings(fmt.Sprintf(target, "spill"))
	p.Run(0, "run")
	p.Want("select count(*) from $schema.note_h where rsrc = 'notes'", "10")
}
