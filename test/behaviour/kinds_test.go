package behaviour

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dvkit/dvkit/internal/cli"
	"github.com/dvkit/dvkit/internal/tools/yamlschema"
	"github.com/dvkit/dvkit/internal/vaultops/verify"
	"github.com/dvkit/dvkit/test/testproject"
	"github.com/dvkit/dvkit/vault"
)

// kindExample is one entity of a kind. A new kind of entity needs an entry in kindExamples.
type kindExample struct {
	// section is the top-level YAML key, and options are the entry's keys after its name.
	section, name, options string
	// damage is the rest of an UPDATE statement that verify must report with code. A view has none: it gets each row twice.
	damage, code string
	// undrawn says that the diagram leaves the kind out.
	undrawn bool
	// compared are the columns that two builds have alike, if not all.
	compared string
}

var kindExamples = map[vault.Kind]kindExample{
	vault.KindHub: {
		section: "hubs", name: "person_h", options: "hashkey: hk_person",
		damage: "set person = 'eve' where person = 'ann'", code: "wrong-hash",
	},
	vault.KindLink: {
		section: "links", name: "member_l", options: "link_hashkey: hk_member, foreign_hashkeys: [hk_person, hk_club]",
		damage: "set hk_club = hk_person" + noGhosts, code: "not-delivered",
	},
	vault.KindNHLink: {
		section: "nh_links", name: "visit_nl",
		options: "link_hashkey: hk_visit, foreign_hashkeys: [hk_person, hk_club], payload: [visit, colour]",
		damage:  "set colour = 'grey' where colour = 'blue'", code: "not-delivered",
	},
	vault.KindSatellite: {
		section: "satellites", name: "look_s", options: "parent_hashkey: hk_person, src_hashdiff: hd_look",
		damage: "set colour = 'grey' where colour = 'blue'", code: "differs",
	},
	vault.KindMASatellite: {
		section: "ma_satellites", name: "phones_ms", options: "parent_hashkey: hk_person, src_hashdiff: hd_phones",
		damage: "set phone = '99' where phone = '12'", code: "differs",
	},
	vault.KindNHSatellite: {
		section: "nh_satellites", name: "visit_ns", options: "parent_hashkey: hk_visit, src_payload: [phone], source_model: stg_visits",
		damage: "set phone = '99' where phone = '12'", code: "not-delivered",
	},
	vault.KindEffSatellite: {
		section: "eff_satellites", name: "member_es", options: "tracked_hashkey: hk_member, source_model: stg_visits",
		damage: "set is_active = true" + noGhosts, code: "differs",
	},
	vault.KindRecordTrackingSatellite: {
		section: "record_tracking_satellites", name: "person_rts", options: "tracked_hashkey: hk_person, source_models: [stg_visits]",
		damage: "set rsrc = 'other'" + noGhosts, code: "missing",
	},
	vault.KindExtendedTrackingSatellite: {
		section: "extended_tracking_satellites", name: "person_xts", options: "tracked_hashkey: hk_person, satellites: [look_s]",
		damage: "set hashdiff = hk_person" + noGhosts, code: "missing",
	},
	vault.KindComputedSatellite: {
		section: "computed_satellites", name: "shade_cs", options: "parent_hashkey: hk_person, model: shades, payload: [shade]",
		damage: "set shade = 9 where shade = 4", code: "differs", compared: "hk_person, hd_shade_cs, shade",
	},
	vault.KindRefHub: {
		section: "ref_hubs", name: "country_rh", options: "ref_keys: country, source_models: [stg_visits]",
		damage: "set country = 'xx' where country = 'uk'", code: "missing",
	},
	vault.KindRefSatellite: {
		section: "ref_satellites", name: "country_rs", options: "parent_ref_keys: country, src_hashdiff: hd_country",
		damage: "set currency = 'yen' where currency = 'pound'", code: "differs",
	},
	vault.KindRefTable: {
		section: "ref_tables", name: "country_rt", options: "ref_hub: country_rh",
		code: "differs", undrawn: true,
	},
	vault.KindSnapshotControl: {
		section: "snapshot_controls", name: "days", options: "start_date: '2024-03-01', end_date: '2024-03-03'",
		damage: "set caption = 'other'", code: "differs", undrawn: true,
	},
	vault.KindSnapshotView: {
		section: "snapshot_views", name: "days_v", options: "control: days",
		code: "differs", undrawn: true,
	},
	vault.KindEndDatedView: {
		section: "end_dated_views", name: "look_v", options: "satellite: look_s",
		code: "differs", undrawn: true,
	},
	vault.KindPIT: {
		section: "pits", name: "person_pit", options: "tracked_entity: person_h, sat_names: [look_s], snapshot_relation: days",
		damage: "set ldts_look_s = sdts", code: "differs",
	},
	vault.KindBridge: {
		section: "bridges", name: "member_b",
		options: "hub: person_h, links: [{name: member_l, eff_satellite: member_es}], snapshot_relation: days",
		damage:  "set hk_club = hk_person", code: "differs",
	},
	vault.KindDimension: {
		section: "dimensions", name: "person_d", options: "hub: person_h, satellites: [look_s]",
		code: "differs", undrawn: true,
	},
}

// kindSupport is what the examples read.
const kindSupport = `
stages:
  - name: stg_visits
    source_model: {src: visits}
    ldts: loaded_at
    rsrc: '!door'
    hashed_columns:
      hk_person: [person]
      hk_club: [club]
      hk_member: [person, club]
      hk_visit: [person, club, visit]
      hd_look: {is_hashdiff: true, columns: [colour]}
      hd_country: {is_hashdiff: true, columns: [currency]}
  - name: stg_phones
    source_model: {src: visits}
    ldts: loaded_at
    rsrc: '!door'
    hashed_columns:
      hk_person: [person]
      hd_phones: {is_hashdiff: true, columns: [phone]}
    multi_active_config: {multi_active_key: [visit], main_hashkey_column: hk_person}
hubs:
  - {name: club_h, hashkey: hk_club}
`

// everyKind is a loaded project with the example of each kind.
func everyKind(t *testing.T, settings ...string) *testproject.Project {
	t.Helper()
	p := testproject.New(t, settings...)
	p.Sources("visits (visit integer, person varchar, club varchar, colour varchar, phone varchar, " +
		"country varchar, currency varchar, loaded_at timestamp(6))")
	p.Insert("visits",
		[]any{1, "ann", "chess", "red", "11", "uk", "pound", day(1)},
		[]any{2, "ann", "golf", "red", "12", "uk", "pound", day(1)},
		[]any{3, "bob", "golf", "green", "21", "fr", "euro", day(1)},
		[]any{4, "ann", "chess", "blue", "11", "uk", "pound", day(2)})
	p.Write("models/support.yml", kindSupport)
	p.Write("models/shades.sql", "select hk_person, max(length(colour)) as shade from {{ ref('look_s') }} group by hk_person")
	for _, e := range kindExamples {
		p.Write("models/"+e.name+".yml", e.section+":\n  - {name: "+e.name+", "+e.options+"}\n")
	}
	p.Run(0, "run")
	return p
}

// TestEveryKind fails for a kind of entity that any command has forgotten.
func TestEveryKind(t *testing.T) {
	t.Parallel()
	for _, kind := range vault.Kinds() {
		if _, found := kindExamples[kind]; !found {
			t.Fatalf("add an example of a %s to kindExamples", kind)
		}
	}
	const otherHashes = "hash: {algorithm: sha256}"
	p := everyKind(t)
	builtWithOtherHashes := everyKind(t, otherHashes)

	wantEveryKindInTheSchema(t, p)
	wantEveryKindGenerated(t, p)
	wantEveryKindDrawn(t, p)
	wantEveryKindProved(t, p)

	p.Settings(otherHashes)
	p.Run(0, "rehash")
	wantEveryKindProved(t, p)
	for _, e := range kindExamples {
		rows := "select " + cmp.Or(e.compared, "*") + " from $schema." + e.name
		p.Want(rows, builtWithOtherHashes.Rows(rows)...)
	}

	for _, kind := range vault.Kinds() {
		wantDamageFound(t, builtWithOtherHashes, kind)
	}
}

// stdoutOf runs a command that has other flags or output than Project.Run expects.
func stdoutOf(t *testing.T, p *testproject.Project, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := cli.Main(append(args, "--project-dir", p.Dir), &stdout, &stderr); status != 0 {
		t.Fatalf("dvkit %s exited with %d:\n%s", strings.Join(args, " "), status, &stderr)
	}
	return stdout.Bytes()
}

func wantEveryKindInTheSchema(t *testing.T, p *testproject.Project) {
	t.Helper()
	stdoutOf(t, p, "schema")
	var schema struct{ Properties map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(p.Read(yamlschema.ModelsFile)), &schema); err != nil {
		t.Fatal(err)
	}
	for kind, e := range kindExamples {
		if schema.Properties[e.section] == nil {
			t.Errorf("the schema has no key %s for a %s", e.section, kind)
		}
	}
}

func wantEveryKindGenerated(t *testing.T, p *testproject.Project) {
	t.Helper()
	folder := t.TempDir()
	stdoutOf(t, p, "generate", "--out", folder, "--dsn", p.DSN(), "--schema", p.Schema)
	for kind, e := range kindExamples {
		atTop, _ := fs.Glob(os.DirFS(folder), "*"+e.name+".sql")
		below, _ := fs.Glob(os.DirFS(folder), "*/*"+e.name+".sql")
		files := slices.Concat(atTop, below)
		if len(files) == 0 {
			t.Errorf("generate wrote no file for the %s %s", kind, e.name)
		}
		for _, file := range files {
			if sql, err := os.ReadFile(filepath.Join(folder, file)); err != nil || !bytes.Contains(sql, []byte(p.Schema+"."+e.name)) {
				t.Errorf("%s does not name the %s %s: %v", file, kind, e.name, err)
			}
		}
	}
}

func wantEveryKindDrawn(t *testing.T, p *testproject.Project) {
	t.Helper()
	type node struct{ Name, Kind string }
	var nodes []node
	if err := json.Unmarshal(stdoutOf(t, p, "docs", "diagram", "--format", "json", "--schema", p.Schema), &nodes); err != nil {
		t.Fatal(err)
	}
	for kind, e := range kindExamples {
		if drawn := slices.Contains(nodes, node{e.name, kind.String()}); drawn == e.undrawn {
			t.Errorf("the diagram has the %s %s: %t, want %t", kind, e.name, drawn, !e.undrawn)
		}
	}
}

func wantEveryKindProved(t *testing.T, p *testproject.Project) {
	t.Helper()
	report := p.Verify(0)
	for kind, e := range kindExamples {
		if got := report[e.name]; got.Kind != kind.String() || got.Status != verify.Pass || got.Rows == 0 {
			t.Errorf("%s should be a sound %s with rows, but verify says %+v", e.name, kind, got)
		}
	}
}

// wantDamageFound damages the example of a kind, and then repairs it, because other proofs may read it.
func wantDamageFound(t *testing.T, p *testproject.Project, kind vault.Kind) {
	t.Helper()
	e := kindExamples[kind]
	relation := "$schema." + e.name
	soundRows := "select * from " + relation + "_sound"
	p.Exec("create table " + relation + "_sound as select * from " + relation)
	if kind.Loader() == vault.AsView {
		p.Exec("create or replace view " + relation + " as " + soundRows + " union all " + soundRows)
		defer p.Exec("create or replace view " + relation + " as " + soundRows)
	} else {
		p.Exec("update " + relation + " " + e.damage)
		defer p.Exec("delete from "+relation, "insert into "+relation+" "+soundRows)
	}
	findings := p.Verify(1, "--select", e.name)[e.name].Findings
	if !slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Code == e.code }) {
		t.Errorf("verify should report %s for the damaged %s, but says %+v", e.code, kind, findings)
	}
}
