package files

import "time"

// Trace is what changes with a file, even if a copy has given it its old size and time of modification.
// The zero value proves nothing.
type Trace struct {
	Inode   uint64 `json:"inode"`
	Changed int64  `json:"changed"`
}

// A file system gives two changes the same time if they are less than a tick apart.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second
)

// lastingTrace returns a trace that any change from now on will alter.
func lastingTrace(path string) Trace {
	seen := traceOf(path)
	age, isCoarse := time.Since(time.Unix(0, seen.Changed)), seen.Changed%int64(fineTick/2) == 0
	if age < 0 || isCoarse && age < coarseTick {
		return Trace{}
	}
	time.Sleep(fineTick - age)
	return seen
}

// Trace returns the file's trace from when its digest was taken.
func (f *File) Trace() Trace { return f.trace }

// Recall takes over an earlier digest, if the file still has the trace that it had then.
func (f *File) Recall(digest string, trace Trace) {
	if f.digest == "" && trace != (Trace{}) && trace == traceOf(f.Path) {
		f.digest, f.trace = digest, trace
	}
}
