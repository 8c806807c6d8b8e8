package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/zeebo/blake3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dvkit/dvkit/internal/base/activity"
	"github.com/dvkit/dvkit/internal/base/diag"
	"github.com/dvkit/dvkit/internal/base/sqltype"
)

// The limits of a file.
const (
	MaxRowBytes = 16 << 20
	MaxColumns  = 4096
)

// File is a file to read.
type File struct {
	Path string // as the operating system finds it
	Name string // as messages show it
	// LandedAs is the path under which the content was first delivered, if that is known. Its folders fill columns.
	LandedAs string
	// Columns are the names in the file's header, once Set.Columns has read it.
	Columns []string
	// Rejects are the rows that Set.Read has left out.
	Rejects []Reject
	digest  string
	trace   Trace
	// hasLines is false for a file whose rows only have numbers.
	hasLines bool
	// feed stands in for the content.
	feed *Feed
}

// RejectLine returns the line of the first rejected row, or 0 in a file that has no lines.
func (f *File) RejectLine() int {
	if !f.hasLines {
		return 0
	}
	return f.Rejects[0].Line
}

// Digest returns the BLAKE3 of the content, as it was when first asked for.
func (f *File) Digest() (string, error) {
	if f.digest != "" {
		return f.digest, nil
	}
	f.trace = lastingTrace(f.Path)
	content, err := os.Open(f.Path)
	if err != nil {
		return "", f.unreadable(err)
	}
	defer content.Close()
	hash := blake3.New()
	if _, err := io.Copy(hash, content); err != nil {
		return "", f.unreadable(err)
	}
	f.digest = hex.EncodeToString(hash.Sum(nil))
	return f.digest, nil
}

func (f *File) errorf(line int, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{File: f.Name, Line: line}, format, args...)
}

func (f *File) unreadable(err error) error {
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		return f.errorf(0, "cannot read the file: %v", pathError.Err)
	}
	return f.errorf(0, "cannot read the file: %v", err).WithHint("the file is damaged or incomplete; ask for a new copy")
}

// origin says how a cell was written, which limits what it can mean.
type origin uint8

const (
	bare    origin = iota // CSV without quotes: NULL if empty
	quoted                // CSV in quotes
	textual               // a string in a format that has types
	literal               // a number, boolean or date in a format that has types
)

type cell struct {
	text   []byte
	origin origin
}

// header is what is known of a file's columns. Those of JSON Lines grow as it is read.
type header struct {
	names     []string       // empty for a CSV column without a name or values
	types     []sqltype.Type // only where the file states them, and zero for a column from a folder
	delimiter string         // only of CSV
	format    format
}

// visitor receives a file's rows. Cells are valid until row returns, and may be fewer than the columns.
type visitor struct {
	header func(header) error
	// row is nil to read no more than the header needs. For Parquet, line is the row's number.
	row func(line int, cells []cell) error
	// reject takes a bad row. Where it is nil, such a row is an error.
	reject func(Reject, *diag.Diagnostic) error
	// warn takes what is suspect. It is nil in all readings of a file but one.
	warn func(line int, message, hint string)
}

// scan reads one file from its start.
func (s *Set) scan(ctx context.Context, f *File, v visitor) error {
	if f.feed != nil {
		return f.feed.scan(ctx, v)
	}
	err := s.scanWithFolders(ctx, f, s.tolerating(v))
	if bad, is := errors.AsType[badRow](err); is {
		if !s.Seed {
			bad.Hint += rejectHint
		}
		err = bad.Diagnostic
	}
	if problem := new(diag.Diagnostic); s.Seed && errors.As(err, &problem) && strings.Contains(problem.Hint, "csv: {") {
		problem.Hint += "\na seed takes no csv options, only delimiter and column_types; a source with a path takes them all"
	}
	return err
}

func (s *Set) scanFormat(ctx context.Context, f *File, v visitor) error {
	raw, err := os.Open(f.Path)
	if err != nil {
		return f.unreadable(err)
	}
	defer raw.Close()
	content := bufio.NewReader(cancellable{ctx, activity.Reading(ctx, f.Name, raw)})
	zipped := startsWith(content, "\x1f\x8b")
	if zipped {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return f.unreadable(err)
		}
		content = bufio.NewReader(unzipped)
	}
	extension := extensionOf(f.Name)
	switch {
	case extension == ".parquet" || startsWith(content, "PAR1\x15"):
		return scanParquet(ctx, f, content, zipped, v)
	case startsWith(content, "PK\x03\x04"):
		return s.scanWorkbook(ctx, f, content, v)
	}
	if err := refuseOtherWorkbook(f, content); err != nil {
		return err
	}
	encoding, err := s.Options.encoding()
	if err != nil {
		return err
	}
	if encoding == nil && (startsWith(content, "\xff\xfe") || startsWith(content, "\xfe\xff")) {
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	}
	text := &lines{file: f, from: content, newline: '\n', decoded: encoding != nil}
	if encoding != nil {
		text.from = transform.NewReader(content, unicode.BOMOverride(encoding.NewDecoder()))
	} else if startsWith(content, byteOrderMark) {
		_, _ = content.Discard(len(byteOrderMark)) // it has been buffered
	}
	if formatByName(f.Name) == jsonFormat {
		return scanJSON(text, v)
	}
	return s.scanCSV(text, v)
}

// unpack copies content that cannot be read as a stream, up to a limit.
func (f *File) unpack(to io.Writer, content io.Reader, most int64) error {
	size, err := io.Copy(to, io.LimitReader(content, most+1))
	if pathError := new(fs.PathError); errors.As(err, &pathError) && pathError.Op == "write" {
		return f.errorf(0, "cannot unpack the file: %v", err).WithHint("make room there, or name another folder in TMPDIR")
	}
	if err != nil {
		return f.unreadable(err)
	}
	if size > most {
		return f.tooLarge(most)
	}
	return nil
}

func (f *File) tooLarge(most int64) error {
	return f.errorf(0, "the file unpacks to more than %d MiB, which is the limit", most>>20).
		WithHint("deliver it in parts, or as CSV or as Parquet without gzip around it, which have no limit")
}

const byteOrderMark = "\xef\xbb\xbf"

func startsWith(r *bufio.Reader, prefix string) bool {
	start, _ := r.Peek(len(prefix)) // a read that fails will fail again
	return bytes.Equal(start, []byte(prefix))
}

type cancellable struct {
	ctx  context.Context
	from io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.from.Read(p)
}

// key is a column's name as it is matched.
func key(name string) string { return strings.ToLower(name) }

func (f *File) tooWide(line int) error {
	return f.errorf(line, "the row has more than %d columns, which is the limit", MaxColumns).
		WithHint("check that each row ends its line, and deliver fewer columns in one file")
}

// checkNames refuses a header whose columns cannot be told apart.
func (f *File) checkNames(line int, names []string) error {
	if len(names) > MaxColumns {
		return f.tooWide(line)
	}
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if name != "" && seen[key(name)] {
			return f.errorf(line, "the header has the column %q twice", name).
				WithHint("rename one; if this line is not the header, " + skipHint + ",\n" + noHeaderHint)
		}
		seen[key(name)] = true
	}
	return nil
}
