package site

import (
	"time"

	"github.com/dvkit/dvkit/internal/tools/lineage"
)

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
	// HTML has each description as Markdown renders it.
	HTML map[string]string `json:"html,omitempty"`
	// Refused is set if the last command stopped before its first node.
	Refused *result `json:"refused,omitempty"`
	Loads   loads   `json:"loads"`
}

type node struct {
	ID                string      `json:"id"`
	Name              string      `json:"name"`
	Label             string      `json:"label,omitempty"`
	Kind              string      `json:"kind"`
	Shape             string      `json:"shape"`
	Description       string      `json:"description,omitempty"`
	SourceDescription string      `json:"sourceDescription,omitempty"`
	File              string      `json:"file,omitempty"`
	Relation          string      `json:"relation,omitempty"`
	Materialized      string      `json:"materialized,omitempty"`
	Tags              []string    `json:"tags,omitempty"`
	Parents           []string    `json:"parents,omitempty"`
	HangsFrom         []reference `json:"hangsFrom,omitempty"`
	Spans             []string    `json:"spans,omitempty"`
	Columns           []column    `json:"columns,omitempty"`
	Written           string      `json:"written,omitempty"`
	SQL               string      `json:"sql,omitempty"`
	Notices           []string    `json:"notices,omitempty"`

	Absent    bool      `json:"absent,omitempty"`
	Rows      *int64    `json:"rows,omitempty"`
	Ghosts    int64     `json:"ghosts,omitempty"`
	Newest    time.Time `json:"newest,omitzero"`
	Built     time.Time `json:"built,omitzero"`
	LastRun   *result   `json:"lastRun,omitempty"`
	Edited    string    `json:"edited,omitempty"`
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
	Name        string        `json:"name"`
	Type        string        `json:"type,omitempty"`
	Role        string        `json:"role,omitempty"`
	Description string        `json:"description,omitempty"`
	From        []reference   `json:"from,omitempty"`
	DescribedAt *reference    `json:"describedAt,omitempty"`
	Steps       []string      `json:"steps,omitempty"`
	Doubts      []string      `json:"doubts,omitempty"`
	Hash        *lineage.Hash `json:"hash,omitempty"`
	Tags        []string      `json:"tags,omitempty"`
	Personal    bool          `json:"personal,omitempty"`
}

type test struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Nodes       []string `json:"nodes,omitempty"`
	Column      string   `json:"column,omitempty"`
	File        string   `json:"file,omitempty"`
	Command     string   `json:"command,omitempty"`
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
	Rebuilt  bool      `json:"rebuilt,omitempty"`
	Earlier  *result   `json:"earlier,omitempty"`
}

type loads struct {
	Runs       []loggedRun `json:"runs,omitempty"`
	Deliveries []delivery  `json:"deliveries,omitempty"`
	// DeliveryCount includes those that are not listed.
	DeliveryCount int     `json:"deliveryCount,omitempty"`
	Events        []event `json:"events,omitempty"`
}

type loggedRun struct {
	Command string `json:"command"`
	step
	Steps []step `json:"steps,omitempty"`
}

type step struct {
	Node    string    `json:"node,omitempty"`
	Status  string    `json:"status"`
	At      time.Time `json:"at,omitzero"`
	Seconds float64   `json:"seconds,omitempty"`
	Rows    *int64    `json:"rows,omitempty"`
	Message string    `json:"message,omitempty"`
}

type delivery struct {
	Source   string    `json:"source"`
	Name     string    `json:"name"`
	Landed   time.Time `json:"landed,omitzero"`
	Rows     *int64    `json:"rows,omitempty"`
	Rejected *int64    `json:"rejected,omitempty"`
	State    string    `json:"state"`
	Unread   []string  `json:"unread,omitempty"`
}

type event struct {
	Name   string    `json:"name"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
	Tables []string  `json:"tables,omitempty"`
}
