package site_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dvkit/dvkit/internal/tools/site"
	"github.com/dvkit/dvkit/test/testproject"
)

func shop(t *testing.T) *testproject.Project {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/shop.txtar")
	if err != nil {
		t.Fatal(err)
	}
	p := testproject.New(t)
	for _, file := range archive.Files {
		p.Write(file.Name, string(file.Data))
	}
	return p
}

// generate gives what the page says, a fact to a key, and what dvkit printed.
func generate(t *testing.T, p *testproject.Project, args ...string) (map[string]string, testproject.Outcome) {
	t.Helper()
	outcome := p.Run(0, append([]string{"docs", "generate"}, args...)...)
	dir := "target"
	if i := slices.Index(args, "--target-path"); i >= 0 {
		dir = args[i+1]
	}
	_, data, _ := strings.Cut(p.Read(dir+"/index.html"), `id="data">`)
	data, _, _ = strings.Cut(data, "</script>")
	var s site.Site
	if err := json.Unmarshal([]byte(data), &s); err != nil {
		t.Fatal(err)
	}
	facts := map[string]string{"notices": strings.Join(s.Notices, " ")}
	for _, r := range s.Loads.Runs {
		facts["runs"] += r.Command + " " + r.Status + ";"
	}
	for _, d := range s.Loads.Deliveries {
		facts[d.Name] = d.State
	}
	for _, e := range s.Loads.Events {
		facts["events"] += e.Name + ": " + e.Reason + ";"
	}
	facts["refused"] = fmt.Sprint(s.Refused != nil)
	for _, n := range s.Nodes {
		facts[n.ID+" reads"], facts[n.ID+" sql"], facts[n.ID+" files"] = fmt.Sprint(n.Parents), n.SQL, fmt.Sprint(n.Files)
		facts[n.ID+" edited"], facts[n.ID+" says"] = n.Edited, s.HTML[n.Description]
		if n.LastRun != nil {
			facts[n.ID+" ended"] = n.LastRun.Status
		}
		facts[n.ID+" built"], facts[n.ID+" notices"] = fmt.Sprint(!n.Built.IsZero()), strings.Join(n.Notices, " ")
		if n.Rows != nil {
			facts[n.ID+" rows"] = fmt.Sprintf("%d with %d ghosts", *n.Rows, n.Ghosts)
			facts[n.ID+" newest"] = n.Newest.Format("2006-01-02")
		}
		if n.Freshness != nil {
			facts[n.ID+" freshness"] = n.Freshness.Status + " " + n.Freshness.Newest.Format("2006-01-02")
		}
		for _, c := range n.Columns {
			facts[n.ID+"."+c.Name] = strings.TrimSpace(fmt.Sprint(c.Role, " ", c.From))
			facts[n.ID+"."+c.Name+" says"] = c.Description
			if c.Hash != nil {
				facts[n.ID+"."+c.Name+" hashes"] = fmt.Sprint(c.Hash.Inputs)
			}
		}
	}
	for _, test := range s.Tests {
		facts[test.Name+" tests"] = fmt.Sprint(test.Nodes)
		if test.Result != nil {
			facts[test.Name] = fmt.Sprint(test.Result.Status, " outdated=", test.Result.Outdated)
		}
	}
	return facts, outcome
}

func want(t *testing.T, facts, wanted map[string]string) {
	t.Helper()
	got := map[string]string{}
	for key := range wanted {
		got[key] = facts[key]
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Error(diff)
	}
}

func TestLineageBeforeAnyBuild(t *testing.T) {
	p := shop(t)
	facts, outcome := generate(t, p)
	outcome.Says("Nothing is built yet")
	want(t, facts, map[string]string{
		"files:shop.customers files":       "[data/customers_1.csv]",
		"shop.customers reads":             "[files:shop.customers]",
		"board reads":                      "[mart]",
		"stg_customers.ldts":               "load date [{shop.customers day}]",
		"stg_customers.rsrc":               "record source []",
		"stg_customers.loud_name":          "derived [{shop.customers name}]",
		"stg_customers.hd_customer":        "hashdiff [{shop.customers name} {shop.customers <script>hit()</script>}]",
		"stg_customers.hd_customer hashes": "[loud_name <script>hit()</script>]",
		"stg_orders.buyer_name":            "[{shop.customers name}]",
		"stg_orders.hk_sale hashes":        "[shop_id order_no]",
		"customer_h.id":                    "business key [{stg_customers id} {stg_orders buyer}]",
		"purchase_l.hk_order":              "foreign key [{stg_orders hk_order}]",
		"dim_customer.loud_name":           "[{customer_s loud_name}]",
		"mart.loud_name":                   "[{dim_customer loud_name}]",
		"stg_orders.buyer_name says":       "<img src=x onerror=hit()> as on the passport",
		"stg_customers.loud_name says":     "",
		"mart.note":                        "[]",
		"customer_h rows":                  "",

		"has_parent_customer_s_hk_customer tests": "[customer_s]",
	})
	if sql := facts["customer_h sql"]; !strings.Contains(sql, "insert into") {
		t.Errorf("the hub's SQL is %q", sql)
	}
	if tables := p.Tables(); len(tables) > 0 {
		t.Errorf("the warehouse was written to: %v", tables)
	}
}

func TestFactsOfABuild(t *testing.T) {
	p := shop(t)
	p.Build()
	p.Run(0, "source", "freshness")
	before := p.Contents()
	facts, _ := generate(t, p)
	want(t, facts, map[string]string{
		"notices":                  "",
		"customer_h rows":          "4 with 2 ghosts",
		"customer_h newest":        "2024-03-02",
		"customer_h built":         "true",
		"stg_orders newest":        "2024-03-05",
		"shop.customers rows":      "2 with 0 ghosts",
		"shop.customers freshness": "warn 2024-03-02",
		"mart rows":                "2 with 0 ghosts",
	})
	if diff := cmp.Diff(before, p.Contents()); diff != "" {
		t.Errorf("the warehouse changed: %s", diff)
	}
	if catalog := p.Read("target/catalog.json"); !strings.Contains(catalog,
		`"hk_customer":{"name":"hk_customer","type":"varchar","index":1}`) {
		t.Errorf("catalog.json lacks the hub's key: %s", catalog)
	}

	facts, _ = generate(t, p, "--empty-catalog", "--no-compile", "--static")
	want(t, facts, map[string]string{
		"customer_h rows": "", "customer_h sql": "", "mart sql": "", "not_null_mart_note": "pass outdated=false",
	})
	if p.Read("target/static_index.html") != p.Read("target/index.html") || strings.Contains(p.Read("target/catalog.json"), "customer_h") {
		t.Error("--static or --empty-catalog was not heeded")
	}
}

func TestResultsOutliveLaterCommands(t *testing.T) {
	p := shop(t)
	p.Write("tests/own.sql", "select 1 from {{ ref('order_h') }} where false")
	p.Build()
	p.Run(0, "run")
	p.Run(0, "ls")
	p.Build("--select", "shop_h")
	p.Write("tests/own.sql", "select 2 from {{ ref('order_h') }}")
	facts, _ := generate(t, p)
	want(t, facts, map[string]string{
		"not_null_mart_note": "pass outdated=false", "unique_mart_note": "warn outdated=false", "own": "pass outdated=true",
	})

	p.Run(1, "test", "--select", "own")
	facts, _ = generate(t, p)
	want(t, facts, map[string]string{"unique_mart_note": "warn outdated=false", "own": "fail outdated=false"})

	p.Schema += "_other"
	facts, _ = generate(t, p)
	p.Schema = strings.TrimSuffix(p.Schema, "_other")
	want(t, facts, map[string]string{"own": ""})

	p.Write("target/last_results.json", "{damaged")
	p.Run(0, "test", "--select", "mart")
	facts, _ = generate(t, p)
	want(t, facts, map[string]string{"unique_mart_note": "warn outdated=false", "own": ""})
}

func TestAViewThatFailsCostsOnlyItsCount(t *testing.T) {
	p := testproject.New(t)
	p.Write("models/good.sql", "select 'x' as a")
	p.Write("models/bad.sql", "select * from {{ ref('good') }} where cast(a as integer) > 0")
	p.Write("models/absent.sql", "select * from nowhere")
	p.Run(0, "run", "--select", "good", "bad")
	facts, outcome := generate(t, p)
	outcome.Says("The rows of 1 node could not be counted", "The database lacks 1 node")
	want(t, facts, map[string]string{"good rows": "1 with 0 ghosts", "bad rows": ""})
	if !strings.Contains(facts["bad notices"], "not counted") || !strings.Contains(facts["absent notices"], "Columns may be missing") {
		t.Errorf("the pages say %q and %q", facts["bad notices"], facts["absent notices"])
	}
}

func TestNoPasswords(t *testing.T) {
	t.Setenv("DBT_ENV_SECRET_KEY", "hunter1")
	t.Setenv("API_TOKEN", "hunter2")
	p := testproject.New(t)
	p.Write("models/m.sql",
		`select '{{ env_var("API_TOKEN") }}' as a, '{{ var("db_password") }}' as b, 'postgres://me:hunter4@db/x' as c, 'hunter1' as d`)
	p.Write("models/m.yml", "models: [{name: m, description: 'log in with hunter3'}]")
	facts, _ := generate(t, p, "--vars", "{db_password: hunter3}")
	want(t, facts, map[string]string{"m sql": "select '***' as a, '***' as b, 'postgres://me:***@db/x' as c, '***' as d"})
	written, _ := filepath.Glob(filepath.Join(p.Dir, "target", "*"))
	for _, file := range written {
		if text, err := os.ReadFile(file); err != nil || strings.Contains(string(text), "hunter") {
			t.Errorf("%s holds a password (%v)", file, err)
		}
	}
}

func TestWhatPeopleWroteStays(t *testing.T) {
	t.Setenv("SHOP_PASSWORD", "sesame")
	p := testproject.New(t)
	const join = "from (select 1 as session_token) s, (select 1 as id) o where s.session_token = o.id"
	p.Write("models/m.sql",
		"select 1 as one, 'open sesame now' as tale, ({{ var('max_token') }}) n, '{{ env_var('SHOP_PASSWORD') }}' w "+join)
	p.Write("models/other.sql", "select {{ 2 - 1 }} as one")
	p.Write("models/m.yml", "models: [{name: m, description: 'First pass: remove **1** <b>twin</b> at http://host:80/a@b',\n"+
		"meta: {db_password: 8675309, has_password: true}}]")
	facts, _ := generate(t, p, "--vars", "{max_token: 1}")
	want(t, facts, map[string]string{
		"m sql": "select 1 as one, 'open sesame now' as tale, (***) n, '***' w " + join, "other sql": "select 1 as one",
		"m says": `<p>First pass: remove <strong>1</strong> &lt;b&gt;twin&lt;/b&gt; at http://host:80/a@b</p>`,
	})
	manifest := p.Read("target/manifest.json")
	if !strings.Contains(manifest, join) || !strings.Contains(manifest, "First pass: remove **1**") {
		t.Errorf("the manifest has changed the text: %s", manifest)
	}
	if meta := `{"db_password":"***","has_password":true}`; !strings.Contains(manifest, meta) {
		t.Errorf("the manifest lacks the meta %s: %s", meta, manifest)
	}
}

// breakBuild builds the shop, and then again with a test that fails above the mart.
func breakBuild(p *testproject.Project) {
	p.Write("models/names.yml", "models: [{name: names, columns: [{name: loud_name, data_tests: [unique]}]}]")
	p.Write("models/names.sql", "select loud_name from {{ ref('dim_customer') }}")
	p.Write("models/letters.sql", "select loud_name from {{ ref('names') }}")
	p.Write("tests/has_letters.sql", "select 1 from {{ ref('letters') }} where loud_name is null")
	p.Build()
	p.Write("data/customers_2.csv", "id,name,<script>hit()</script>,day\n3,Ann,c,2024-03-03\n")
	p.Run(1, "build")
}

func TestAFailedBuildShows(t *testing.T) {
	p := shop(t)
	breakBuild(p)
	wanted := map[string]string{
		"unique_names_loud_name": "fail outdated=false", "letters ended": "skipped", "has_letters": "skipped outdated=false",
		"runs": "build error;build ok;", "data/customers_2.csv": "loaded", "refused": "false",
	}
	facts, _ := generate(t, p, "--target-path", "public")
	want(t, facts, wanted)

	p.Remove("target/last_results.json") // as on another machine
	wanted["has_letters"] = ""
	facts, _ = generate(t, p)
	want(t, facts, wanted)

	p.Run(0, "unload", "--file", "data/customers_2.csv", "--reason", "a twin")
	p.Build()
	facts, _ = generate(t, p)
	want(t, facts, map[string]string{
		"unique_names_loud_name": "pass outdated=false", "letters ended": "ok",
		"data/customers_2.csv": "unloaded", "events": "unload: a twin;",
	})

	p.Run(2, "build", "--rebuild-vault", "nothing")
	facts, _ = generate(t, p)
	want(t, facts, map[string]string{"refused": "true", "letters ended": "skipped"})
}

func TestAnEditShows(t *testing.T) {
	p := shop(t)
	p.Build()
	for sql, notice := range map[string]string{
		"select 1 as loud_name, 2 as note": "the rows are the old ones.", "select 1 as fresh, 2 as note": "The database lacks fresh.",
	} {
		p.Write("models/mart.sql", sql)
		facts, _ := generate(t, p)
		if !strings.HasSuffix(facts["mart edited"], notice) || facts["customer_s edited"] != "" {
			t.Errorf("after %s, the mart says %q, and the satellite %q", sql, facts["mart edited"], facts["customer_s edited"])
		}
	}
}

func TestPageCarriesTheLibrarysLicence(t *testing.T) {
	page, err := new(site.Site).Page()
	licence, _ := os.ReadFile("assets/dagre/LICENSE")
	if err != nil || len(licence) == 0 || !strings.Contains(string(page), strings.ReplaceAll(string(licence), "\r", "")) {
		t.Errorf("the page lacks the licence (%v)", err)
	}
}
