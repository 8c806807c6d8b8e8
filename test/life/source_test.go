package life_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dvkit/dvkit/internal/base/lists"
	"github.com/dvkit/dvkit/test/testproject"
)

// moment is a load date, in microseconds since 1970.
type moment int64

const momentLayout = "2006-01-02 15:04:05.999999"

func day(n int) moment { return moment(testproject.Day(n).UnixMicro()) }

func (m moment) time() time.Time { return time.UnixMicro(int64(m)).UTC() }
func (m moment) String() string  { return m.time().Format(momentLayout) }
func (m moment) date() string    { return m.time().Format(time.DateOnly) }

// record is a row of a source. Within a delivery, a person has one colour, and one size in each club.
type record struct {
	source               string
	at                   moment
	person, club, colour string
	size                 int
}

func (r record) String() string {
	return fmt.Sprintf("%s %s %s %d", r.person, r.club, r.colour, r.size)
}

func (r record) isEditionOf(other record) bool {
	return r.source == other.source && r.at == other.at && r.person == other.person && r.club == other.club
}

// form is how a source delivers.
type form string

const (
	manyFiles form = "files"
	oneFile   form = "one overwritten file"
	inTable   form = "a table"
)

// flaw is a further row that cannot be loaded.
type flaw string

const (
	badCell   flaw = "a word in a column of numbers"
	noDate    flaw = "no load date"
	oneReject flaw = "a row that is rejected"
)

func (f flaw) fails() bool { return f != "" && f != oneReject }

// piece is a file, or the rows that were added to a table together.
type piece struct {
	name, folder string
	day          int
	rows         []record
	// lost are the rows that have left a piece that is still there.
	lost   []record
	isAway bool
	// isUnloaded says that the warehouse must pass over it, though the source may hold it.
	isUnloaded bool
	flaw       flaw
}

type source struct {
	name string
	form form
	// byLanding says that ldts is _loaded_at, and namesFile that rsrc is _file.
	throughView, byLanding, namesFile, keepsHistory, takesRejects bool
	renames                                                       int

	pieces []*piece
	// awaited are the parts of split deliveries that have yet to come.
	awaited []*piece
	// written is the text of each file, or under "" the rows of the table.
	written map[string]string
	// inserted are the rows of a table. Until one of them goes, it is declared append_only.
	inserted    []string
	hasLostRows bool
	// erased are the people whose landed rows must go, and everErased those whose rows once did.
	erased, everErased []string
	landing
}

func (l *life) drawSource(name string) {
	s := &source{name: name, form: pick(l, []form{manyFiles, manyFiles, oneFile, inTable}), throughView: l.oneIn(4)}
	hasSnapshots := slices.ContainsFunc(l.marts, func(m *mart) bool { return m.hasSnapshots })
	s.byLanding = s.form != inTable && !hasSnapshots && l.oneIn(3)
	s.namesFile = s.byLanding && l.oneIn(2)
	s.keepsHistory = s.form != inTable && l.oneIn(10)
	s.takesRejects = s.form != inTable && l.oneIn(3)
	l.addSource(s)
}

func (l *life) addSource(s *source) {
	name := s.name
	l.sources = append(l.sources, s)
	s.known = map[string]*parcel{}
	traits := []string{string(s.form)}
	for trait, has := range map[string]bool{
		"through a view": s.throughView, "ldts is _loaded_at": s.byLanding, "rsrc is _file": s.namesFile, "history: true": s.keepsHistory,
		"max_rejects: 1": s.takesRejects,
	} {
		if has {
			traits = append(traits, trait)
		}
	}
	slices.Sort(traits[1:])
	for _, trait := range traits {
		l.totals.add("sources", trait)
	}
	l.tell("the source %s is %s", name, strings.Join(traits, ", "))
	if s.form == inTable {
		l.Exec("create table $schema." + name + " (sent_at timestamp(6), person varchar, club varchar, colour varchar, size integer)")
	}
	if s.throughView {
		l.Write("models/"+name+"_rows.sql", "select * from {{ source('src', '"+name+"') }}")
	}
}

func (s *source) stage() string { return "stg_" + s.name + strings.Repeat("_new", s.renames) }

func (s *source) declaration() string {
	if s.form == inTable {
		return fmt.Sprintf("{name: %s, append_only: %t}", s.name, !s.hasLostRows)
	}
	return fmt.Sprintf(`{name: %s, path: '%[1]s/**/*.csv', history: %t, max_rejects: %d,
      columns: [{name: sent_at, data_type: timestamp}, {name: person, data_type: varchar}, {name: club, data_type: varchar},
      {name: colour, data_type: varchar}, {name: size, data_type: integer}]}`,
		s.name, s.keepsHistory, map[bool]int{true: 1}[s.takesRejects])
}

func (s *source) stageYAML(name, hashes string) string {
	from, ldts, rsrc := "{src: "+s.name+"}", "sent_at", "'!"+s.name+"'"
	if s.throughView {
		from = s.name + "_rows"
	}
	if s.byLanding {
		ldts = "_loaded_at"
	}
	if s.namesFile {
		rsrc = "_file"
	}
	return fmt.Sprintf("name: %s, source_model: %s, ldts: %s, rsrc: %s, %s", name, from, ldts, rsrc, hashes)
}

func (s *source) holds() []*piece { return where(s.pieces, func(p *piece) bool { return !p.isAway }) }

// there gives the pieces that the warehouse may read.
func (s *source) there() []*piece {
	return where(s.holds(), func(p *piece) bool { return !p.isUnloaded })
}

func (s *source) has(f flaw) bool {
	return slices.ContainsFunc(s.there(), func(p *piece) bool { return p.flaw == f })
}

func (s *source) pathOf(p *piece) string { return path.Join(s.name, p.folder, p.name) }

// put adds a piece, or brings it back.
func (s *source) put(p *piece) {
	if !slices.Contains(s.pieces, p) {
		p.name = fmt.Sprintf("%d_%c.csv", p.day, 'a'+len(s.pieces))
		s.pieces = append(s.pieces, p)
	}
	if s.form == oneFile {
		p.name = "today.csv"
		for _, other := range s.pieces {
			other.isAway = true
		}
	}
	p.isAway = false
}

func (p *piece) csv() string {
	text := "sent_at,person,club,colour,size\n"
	for _, r := range p.rows {
		text += fmt.Sprintf("%s,%s,%s,%s,%d\n", r.at, r.person, r.club, r.colour, r.size)
	}
	bad := day(p.day).String() + ",P1,C1,red,many\n"
	return text + map[flaw]string{badCell: bad + bad, oneReject: bad, noDate: ",P1,C1,red,1\n"}[p.flaw]
}

// writeSource makes the files or the table hold the pieces that are there.
func (l *life) writeSource(s *source) {
	if s.form == inTable {
		l.fillTable(s)
		return
	}
	files := map[string]string{}
	for _, p := range s.holds() {
		files[s.pathOf(p)] = p.csv()
	}
	for name := range s.written {
		if files[name] == "" {
			l.Remove(name)
		}
	}
	for name, text := range files {
		if s.written[name] != text {
			l.Write(name, text)
		}
	}
	s.written = files
}

func (l *life) fillTable(s *source) {
	var rows [][]any
	for _, p := range s.holds() {
		for _, r := range p.rows {
			rows = append(rows, []any{r.at.time(), r.person, r.club, r.colour, r.size})
		}
		if p.flaw == noDate {
			rows = append(rows, []any{nil, "P1", "C1", "red", 1})
		}
	}
	inserted := lists.Map(rows, func(row []any) string { return fmt.Sprint(row) })
	left := slices.Clone(inserted)
	for _, row := range s.inserted {
		if i := slices.Index(left, row); i >= 0 {
			left = slices.Delete(left, i, i+1)
		} else {
			s.hasLostRows = true
		}
	}
	s.inserted = inserted
	if text := fmt.Sprint(rows); text != s.written[""] {
		l.Exec("delete from $schema." + s.name)
		l.Insert(s.name, rows...)
		s.written = map[string]string{"": text}
	}
}
