package site

import "time"

// Site is the page's data. assets/data.js has the same types, and says more of them.
type Site struct {
	Project   string    `json:"project"`
	Target    string    `json:"target"`
	Engine    string    `json:"engine"`
	Generated time.Time `json:"generated"`
	// Notices say which facts the page lacks, and why.
	Notices []string `json:"notices,omitempty"`
	Nodes   []*node  `json:"nodes,omitempty"`
	Tests   []test   `json:"tests,omitempty"`
}

type node struct {
	ID           string      `json:"id"`
	Name         string      `json:"name"`
	Kind         string      `json:"kind"`
	Shape        string      `json:"shape"`
	Description  string      `json:"description,omitempty"`
	File         string      `json:"file,omitempty"`
	Relation     string      `json:"relation,omitempty"`
	Materialized string      `json:"materialized,omitempty"`
	Tags         []string    `json:"tags,omitempty"`
	Parents      []string    `json:"parents,omitempty"`
	HangsFrom    []reference `json:"hangsFrom,omitempty"`
	Columns      []column    `json:"columns,omitempty"`
	Written      string      `json:"written,omitempty"`
	SQL          string      `json:"sql,omitempty"`
	Notices      []string    `json:"notices,omitempty"`

	Absent    bool      `json:"absent,omitempty"`
	Rows      *int64    `json:"rows,omitempty"`
	Ghosts    int64     `json:"ghosts,omitempty"`
	Newest    time.Time `json:"newest,omitzero"`
	Built     time.Time `json:"built,omitzero"`
	LastRun   *result   `json:"lastRun,omitempty"`
	Freshness *result   `json:"freshness,omitempty"`

	Files     []string `json:"files,omitempty"`
	FileCount int      `json:"fileCount,omitempty"`
	URL       string   `json:"url,omitempty"`
	Owner     string   `json:"owner,omitempty"`
	GroupBy   []string `json:"groupBy,omitempty"`
	Command   string   `json:"command,omitempty"`
}

type reference struct {
	Node   string `json:"node"`
	Column string `json:"column"`
}

type column struct {
	Name        string      `json:"name"`
	Type        string      `json:"type,omitempty"`
	Role        string      `json:"role,omitempty"`
	Description string      `json:"description,omitempty"`
	From        []reference `json:"from,omitempty"`
	Expression  string      `json:"expression,omitempty"`
	Hash        *hash       `json:"hash,omitempty"`
}

type hash struct {
	Inputs []string `json:"inputs"`
	Group  []string `json:"group,omitempty"`
	Method string   `json:"method"`
}

type test struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Nodes       []string `json:"nodes,omitempty"`
	Column      string   `json:"column,omitempty"`
	Unit        bool     `json:"unit,omitempty"`
	SQL         string   `json:"sql,omitempty"`
	Result      *result  `json:"result,omitempty"`
}

type result struct {
	Status   string    `json:"status"`
	At       time.Time `json:"at"`
	Message  string    `json:"message,omitempty"`
	Newest   time.Time `json:"newest,omitzero"`
	Outdated bool      `json:"outdated,omitempty"`
}
