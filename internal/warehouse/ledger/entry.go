package ledger

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/dvkit/dvkit/internal/sql/dialect"
)

// change is a row of the journal, from format 2 on. In format 1, a row holds its entry's whole value.
type change struct {
	// Number counts the changes of one entry, from 1.
	Number int       `json:"n"`
	At     time.Time `json:"at"`
	Event
	// Patch is a JSON merge patch (RFC 7386).
	Patch json.RawMessage `json:"patch"`
}

// entry is all that the journal says of one kind and relation.
type entry struct {
	value  json.RawMessage
	number int
	// unapplied are the rows that were read. They are parsed only if the entry is asked for.
	unapplied  []string
	hasFormat1 bool
}

func (e *entry) add(format int, text string) {
	if format == 1 {
		e.value, e.hasFormat1 = json.RawMessage(text), true
	} else {
		e.unapplied = append(e.unapplied, text)
	}
}

// fold applies the rows that were read. It fails if one is missing or there twice.
func (e *entry) fold() error {
	if e.unapplied == nil {
		return nil
	}
	type numberedPatch struct {
		Number int    `json:"n"`
		Patch  object `json:"patch"`
	}
	changes := make([]numberedPatch, len(e.unapplied))
	for i, text := range e.unapplied {
		if err := decode([]byte(text), &changes[i]); err != nil {
			return err
		}
	}
	slices.SortFunc(changes, func(a, b numberedPatch) int { return a.Number - b.Number })
	value, err := parse(e.value)
	if err != nil {
		return err
	}
	for i, c := range changes {
		if c.Number != i+1 {
			return fmt.Errorf("change %d is followed by change %d", i, c.Number)
		}
		if c.Patch == nil {
			return fmt.Errorf("change %d has no patch", c.Number)
		}
		value.apply(c.Patch)
	}
	e.value, err = json.Marshal(value)
	e.number, e.unapplied = len(changes), nil
	return err
}

// BeganInFormat1 reports whether a vault table was first loaded by a release that stored format 1.
func (l *Ledger) BeganInFormat1(r dialect.Relation) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entry(keyOf(Meaning, r)).hasFormat1
}
