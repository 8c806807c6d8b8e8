package files

import (
	"context"
	"slices"

	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/limit"
	"github.com/dvkit/dvkit/internal/base/names"
	"github.com/dvkit/dvkit/internal/base/sqltype"
	"github.com/dvkit/dvkit/internal/warehouse/engine"
)

// Set is the files of one table. Where one file leaves a spelling open, the others may settle it.
// A Set is not safe for concurrent use.
type Set struct {
	Files   []*File
	Options Options
	// Seed reads as dbt does: its types and NULLs, ISO dates, and rows of empty cells kept.
	Seed      bool
	SeedRules SeedRules
	// Inferred names the columns whose type nobody declared. Read refuses a value that would have given one of them another type.
	Inferred []string
	// Tolerance says how many bad rows Read may leave out of each file.
	Tolerance limit.Limit
	// Folders names the columns that a folder such as region=north fills, in a file that lacks them.
	Folders []string

	warnings diag.List
	// lastSheet saves opening a workbook again for its next reading.
	lastSheet *sheet
}

// NewSeed reads one CSV file as a dbt seed. An empty delimiter is a comma.
func NewSeed(f *File, delimiter string) *Set {
	if delimiter == "" {
		delimiter = ","
	}
	return &Set{Files: []*File{f}, Options: Options{Delimiter: delimiter, Skip: new(int)}, Seed: true}
}

// Columns lists the columns of some of the set's files, as they first appear. Those in known take
// their name from it, and their type unless that is zero. Other types are inferred from every value.
func (s *Set) Columns(ctx context.Context, files []*File, known []sqltype.Column) ([]sqltype.Column, error) {
	if err := s.Options.Validate(); err != nil {
		return nil, err
	}
	var columns []sqltype.Column
	var evidences []evidence
	places, warned := map[string]int{}, map[int]bool{}
	var formats []format
	for _, f := range files {
		head, err := s.header(ctx, f)
		if err != nil {
			return nil, err
		}
		if err := refuseRespelled(f, head, slices.Concat(known, columns)); err != nil {
			return nil, err
		}
		formats = append(formats, head.format)
		f.Columns = head.names
		var values *survey
		for i, name := range head.names {
			if name == "" {
				continue
			}
			place, found := places[key(name)]
			if !found {
				column, found := sqltype.Find(known, name)
				if !found {
					column.Name = name
				}
				place, places[key(name)] = len(columns), len(columns)
				columns = append(columns, column)
				evidences = append(evidences, evidence{})
			}
			switch {
			case columns[place].Type != sqltype.Type{}:
			case head.types != nil && head.types[i] != sqltype.Type{}:
				evidences[place].add(statedEvidence(head.types[i]))
			default:
				if values == nil {
					values, err = s.survey(ctx, f)
					if err != nil {
						return nil, err
					}
				}
				if p := values.profiles[key(name)]; p != nil {
					evidences[place].add(s.evidenceOf(ctx, f, name, p))
					if p.strays.few() && !warned[place] {
						warned[place] = true
						s.warnOfStrays(f, name, p.strays)
					}
				}
			}
		}
	}
	if len(files) > 0 && len(files) == len(s.Files) {
		if err := s.Options.refuseIdle(files[0], formats); err != nil {
			return nil, err
		}
	}
	for i := range columns {
		if columns[i].Type == (sqltype.Type{}) {
			var err error
			columns[i].Type, err = evidences[i].decide(s.Seed)
			if err != nil {
				return nil, err
			}
		}
	}
	return columns, nil
}

func (s *Set) header(ctx context.Context, f *File) (head header, err error) {
	err = s.scan(ctx, f, visitor{header: head.set})
	return head, err
}

func (h *header) set(to header) error {
	*h = to
	return nil
}

// Rows streams all the set's files, for Session.Copy.
func (s *Set) Rows(ctx context.Context, columns []sqltype.Column) engine.Rows {
	return func(put func(*engine.Batch) error) error {
		return s.Read(ctx, s.Files, columns, func(_ *File, batch *engine.Batch) error { return put(batch) })
	}
}

// batchBytes ends a batch of long rows early.
const batchBytes = 1 << 20

// Read hands the rows of some of the set's files to put, in order, while another goroutine parses
// the next. A batch holds rows of one file, and is reused once put has returned.
func (s *Set) Read(ctx context.Context, files []*File, columns []sqltype.Column, put func(*File, *engine.Batch) error) error {
	if err := s.Options.Validate(); err != nil {
		return err
	}
	type parcel struct {
		file  *File
		batch *engine.Batch
	}
	// The parser runs ahead while the engine pauses to write what it has gathered.
	ahead := min(max(768/max(len(columns), 1), 2), 64)
	full := make(chan parcel, ahead)
	free := make(chan *engine.Batch, ahead)
	for range ahead {
		free <- &engine.Batch{Vectors: make([]engine.Vector, len(columns))}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var parseErr, putErr error
	go func() {
		defer close(full)
		batch := <-free
		for _, f := range files {
			parseErr = s.readFile(ctx, f, columns, &batch, func() {
				full <- parcel{f, batch}
				batch = <-free
			})
			if parseErr != nil {
				return
			}
		}
	}()
	for p := range full {
		if putErr == nil {
			putErr = put(p.file, p.batch)
			if putErr != nil {
				stop()
			}
		}
		p.batch.Rows = 0
		for i := range p.batch.Vectors {
			p.batch.Vectors[i].Reset()
		}
		free <- p.batch
	}
	s.lastSheet = nil
	if putErr != nil {
		return putErr
	}
	return parseErr
}

// readFile fills *batch, and calls send to have it replaced by an empty one.
func (s *Set) readFile(ctx context.Context, f *File, columns []sqltype.Column, batch **engine.Batch, send func()) error {
	converters := make([]converter, len(columns))
	places := make(map[string]int, len(columns))
	for i, c := range columns {
		converters[i], places[key(c.Name)] = converter{ctx: ctx, set: s, file: f, Column: c, asText: engine.AsText(c.Type), cell: -1}, i
		converters[i].inferred = names.Has(s.Inferred, c.Name)
		converters[i].takesPlain = takesPlain(c.Type) && !s.Seed
	}
	size, numbered, isGrid := 0, false, false
	var last totals
	good, bad := 0, rejects{Limit: s.Tolerance}
	err := s.scan(ctx, f, visitor{
		reject: bad.add,
		warn:   func(line int, message, hint string) { s.warnf(f, line, "%s", message).Hint = hint },
		header: func(h header) error {
			numbered, isGrid = h.types != nil, h.format == csvFormat || h.format == sheetFormat
			for i, name := range h.names {
				if place, found := places[key(name)]; found {
					converters[place].cell = i
					if numbered {
						converters[place].stated = h.types[i].Kind
					}
				} else if name != "" {
					return f.errorf(0, "the file has the column %q, and the table does not", name).
						WithHint(diag.DidYouMean(name, sqltype.Names(columns)))
				}
			}
			return nil
		},
		row: func(line int, cells []cell) error {
			b := *batch
			for i := range converters {
				c := &converters[i]
				if c.cell < 0 || c.isNull(cells[c.cell]) {
					b.Vectors[i].AddNull()
					continue
				}
				if err := c.add(&b.Vectors[i], line, cells[c.cell]); err != nil {
					takeBack(b, converters)
					return atRow(err, numbered)
				}
				size += len(cells[c.cell].text)
			}
			if isGrid {
				last.add(line, cells)
			}
			b.Rows++
			good++
			if b.Rows == engine.BatchRows || size > batchBytes {
				size = 0
				send()
			}
			return nil
		},
	})
	s.warnOfTotals(f, last)
	f.Rejects, f.hasLines = bad.rows, !numbered
	if err == nil {
		err = bad.check(good)
	}
	if err == nil && (*batch).Rows > 0 {
		send()
	}
	return err
}
