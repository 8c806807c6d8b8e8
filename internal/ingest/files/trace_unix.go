//go:build unix

package files

import "golang.org/x/sys/unix"

func traceOf(path string) Trace {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return Trace{} // reading the file reports why
	}
	return Trace{Inode: info.Ino, Changed: info.Ctim.Nano()}
}
