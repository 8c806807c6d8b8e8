package project

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/graph"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/base/yamlfile"
	"github.com/dvkit/dvkit/internal/ingest/files"
	"github.com/dvkit/dvkit/internal/ingest/landing"
	"github.com/dvkit/dvkit/internal/sql/dialect"
)

type sourceProperties struct {
	Written     *yamlfile.Node
	Pos         diag.Pos
	Name        string            `yaml:"name,required" doc:"The name."`
	Description string            `yaml:"description" doc:"A description for the docs."`
	Loader      string            `yaml:"loader" doc:"A note of what loads the source."`
	DSN         *yamlfile.Node    `yaml:"dsn" as:"text" doc:"A database to land the tables from: a URL, or a SQLite or DuckDB file."`
	Database    *yamlfile.Node    `yaml:"database" as:"text" doc:"The database, if it is not the target's."`
	Schema      *yamlfile.Node    `yaml:"schema" as:"text" doc:"The schema that holds the tables."`
	Tags        []string          `yaml:"tags" doc:"Labels to select by, as in tag:daily."`
	Meta        *yamlfile.Node    `yaml:"meta" as:"any" doc:"The team's own notes."`
	Config      *yamlfile.Node    `yaml:"config" as:"config" doc:"Settings."`
	Tables      []tableProperties `yaml:"tables" doc:"The source's tables."`
	freshnessKeys
	// applyOverrides has read overrides.
	_ struct{} `ignore:"quoting overrides"`
}

type tableProperties struct {
	Written *yamlfile.Node
	Pos     diag.Pos
	commonProperties
	Identifier *yamlfile.Node `yaml:"identifier" as:"text" doc:"The table's name in the database, if it differs."`
	Path       *yamlfile.Node `yaml:"path" as:"text" doc:"A file or glob to land, such as data/orders_*.csv."`
	History    *bool          `yaml:"history" doc:"Keep the rows of earlier extracts, and of files that change or are removed."`
	AppendOnly *bool          `yaml:"append_only" doc:"The table's rows are never changed or removed, so a run reads only the new ones."`
	CSV        *yamlfile.Node `yaml:"csv" as:"csv" doc:"How the files are written, where they leave it open."`
	Sheet      *yamlfile.Node `yaml:"sheet" as:"text" doc:"The sheet to read from each workbook. Default: the only one with values."`
	extractKeys
	doorKeys
	freshnessKeys
	_ struct{} `ignore:"quoting docs external"`
}

func (p *Project) readSources(u *unit, list *yamlfile.Node) {
	var sources []sourceProperties
	p.decode(list, &sources)
	for _, source := range sources {
		config := merge(tagged(source.Tags), present("meta", source.Meta),
			p.readConfig(graph.Source, source.layer()), p.readConfig(graph.Source, source.Config))
		db := p.databaseOf(source)
		if p.isDbt {
			source.Description = p.description(&Node{Package: u.name}, textAt(source.Description, source.Pos))
		}
		for _, table := range source.Tables {
			if source.Name != "" && table.Name != "" {
				p.addSourceTable(u, source, db, table, config)
			}
		}
	}
}

func (p *Project) addSourceTable(u *unit, source sourceProperties, db *landing.Database, table tableProperties, config layer) {
	n := u.newNode(graph.Source, source.Name, table.Pos)
	n.Name = source.Name + "." + table.Name
	n.FQN = append(n.FQN, table.Name)
	n.Columns, n.tests = table.Columns, table.all()
	n.written, n.source = table.Written, &source
	n.configure(n.folderConfig(), config, p.readConfig(graph.Source, table.layer()))
	p.applyNamed(n, table.namedProperties)
	n.configure(p.rootConfig(n))
	p.describeColumns(n)
	schema := p.text(source.Schema)
	name := cmp.Or(p.text(table.Identifier), table.Name)
	database := p.Target.Dialect.Fold(p.text(source.Database))
	if database != "" && strings.EqualFold(database, p.Target.database) {
		database = p.Target.database // which may have capitals
	}
	if db == nil && table.extractKeys != (extractKeys{}) {
		p.Problems.Errorf(table.Pos, "%s has from, cursor or lookback, which are for a database, but its source has no dsn", n.Name).
			WithHint("give the source a dsn, or remove them")
	}
	if table.Path == nil && db == nil {
		n.Relation = p.Target.Relation(cmp.Or(schema, source.Name), name)
		n.Relation.Database = cmp.Or(database, n.Relation.Database)
		spelt := dialect.Relation{Database: n.Relation.Database, Schema: cmp.Or(schema, source.Name), Name: name}
		if p.isDbt && spelt != n.Relation {
			n.Spelt = &spelt
		}
		if table.keepsHistory() || table.CSV != nil {
			p.Problems.Errorf(table.Pos, "%s has history or csv, which are for files, but no path", n.Name).
				WithHint("add a path, or remove them")
		}
		p.refuseDoor(n, table)
		n.AppendOnly = table.AppendOnly != nil && *table.AppendOnly
	} else {
		if table.AppendOnly != nil {
			p.Problems.Errorf(table.Pos, "%s has append_only, which is for a table that dvkit does not land", n.Name).
				WithHint("remove it; dvkit knows which rows it has landed, and a cursor limits what it reads from a database")
		}
		n.Relation = p.Target.Relation(cmp.Or(schema, p.Target.Schema+"_"+source.Name), name)
		n.Config.Materialized, n.Landing = Landed, p.landingOf(n, db, table)
		if database != "" && database != p.Target.database {
			p.Problems.Errorf(source.Database.Pos, "a source is landed in the target's own database").WithHint("remove database")
		}
	}
	if table.Path != nil {
		p.readLayout(n.Landing, table)
	} else if table.Sheet != nil && db == nil {
		p.Problems.Errorf(table.Pos, "%s has sheet, which is for workbooks, but no path", n.Name).WithHint("add a path, or remove it")
	}
	p.readExternal(n, cmp.Or(schema, source.Name), name)
	n.Freshness = p.freshnessOf(n)
	p.add(nodeKey{source: source.Name, name: table.Name}, n)
}

func (t tableProperties) keepsHistory() bool { return t.History != nil && *t.History }

func (p *Project) readPath(t *landing.Table, table tableProperties) {
	known := len(p.Problems)
	t.Path, t.Pos = p.text(table.Path), table.Path.Pos
	if t.Path == "" && len(p.Problems) == known {
		p.Problems.Errorf(t.Pos, "the path of %s is empty", t.Name).WithHint("name a file or a glob, as in data/orders_*.csv")
	}
	if strings.ContainsFunc(t.Path, unicode.IsControl) {
		p.Problems.Errorf(t.Pos, "the path %q holds a control character", t.Path).
			WithHint(`in double quotes, \ starts an escape: write the path with /`)
	}
	if table.CSV != nil {
		t.CSV = p.csvOptions(table.CSV)
	}
}

func (p *Project) landingOf(n *Node, db *landing.Database, table tableProperties) *landing.Table {
	t := &landing.Table{Name: n.Name, Relation: n.Relation, History: table.keepsHistory(), Pos: table.Pos}
	p.readDoor(t, table)
	if db == nil {
		p.readPath(t, table)
	} else {
		p.readExtract(t, db, table)
	}
	for _, c := range table.Columns {
		column := sqltype.Column{Name: c.Name}
		if c.DataType != "" {
			column.Type = sqltype.Parse(c.DataType)
		}
		if _, twice := sqltype.Find(t.Declared, c.Name); twice {
			p.Problems.Errorf(c.Pos, "the column %s is listed twice", c.Name).WithHint("join the two")
		}
		t.Declared = append(t.Declared, column)
	}
	return t
}

func (p *Project) csvOptions(n *yamlfile.Node) (options files.Options) {
	p.decode(n, &options)
	for _, pair := range only(n, keysOf(options)).Pairs {
		// What YAML takes for its own signs leaves the option unset.
		switch key, value := pair.Key.Text, pair.Value; {
		case key == "null" && value.IsNull() && value.Text != "":
			p.Problems.Errorf(value.Pos, "YAML reads %s as no value", value.Text).WithHint("put it in quotes: '" + value.Text + "'")
		case key != "null" && value.Text == "" && (value.IsNull() || value.IsScalar()):
			p.Problems.Errorf(pair.Key.Pos, "%s has no value", key).WithHint("put a sign such as ',' or '|' in quotes, or remove the key")
		}
	}
	if err := options.Validate(); err != nil {
		p.Problems.Errorf(n.Pos, "%v", err)
	}
	return options
}
