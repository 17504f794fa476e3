package libc

import "bytes"

// defPaths defines basename and dirname. Those of POSIX may cut their argument short.
func defPaths(t table) {
	t.def("linux:basename", "p:p", func(l *Lib, a []Value) Value {
		return word(a[0].Lo + uint64(bytes.LastIndexByte(l.str(a[0].Lo), '/')+1))
	})
	t.def("__xpg_basename basename", "p:p", func(l *Lib, a []Value) Value {
		if a[0].Lo == 0 || len(l.str(a[0].Lo)) == 0 {
			return word(l.literal("."))
		}
		path := bytes.TrimRight(l.str(a[0].Lo), "/")
		if len(path) == 0 {
			return word(l.literal("/"))
		}
		l.shorten(a[0].Lo, length(path))
		return word(a[0].Lo + uint64(bytes.LastIndexByte(path, '/')+1))
	})
	t.def("dirname", "p:p", func(l *Lib, a []Value) Value {
		if a[0].Lo == 0 {
			return word(l.literal("."))
		}
		path := l.str(a[0].Lo)
		slash := bytes.LastIndexByte(bytes.TrimRight(path, "/"), '/')
		dir := bytes.TrimRight(path[:slash+1], "/")
		switch {
		case len(dir) > 0:
			l.shorten(a[0].Lo, length(dir))
			return a[0]
		case bytes.HasPrefix(path, []byte("/")):
			return word(l.literal("/"))
		}
		return word(l.literal("."))
	})
}

// shorten ends the string at p after n bytes. It writes nothing if it ends there already, since it may be a literal.
func (l *Lib) shorten(p, n uint64) {
	if l.load(p+n, 1) != 0 {
		l.store(p+n, 1, 0)
	}
}
