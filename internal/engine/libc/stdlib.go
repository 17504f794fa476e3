package libc

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
)

func defStdlib(t table) {
	defHeap(t)
	defEnding(t)
	defEnvironment(t)
	defArithmetic(t)
	t.def("__errno_location __error _errno", "p:", func(l *Lib, _ []Value) Value { return word(l.errnoAddr()) })
	t.def("qsort", "v:pzzp", func(l *Lib, a []Value) Value { return l.qsort(a[0].Lo, a[1].Lo, a[2].Lo, a[3].Lo, 0) })
	t.def("linux:qsort_r", "v:pzzpp", func(l *Lib, a []Value) Value { return l.qsort(a[0].Lo, a[1].Lo, a[2].Lo, a[3].Lo, a[4].Lo) })
	t.def("bsearch", "p:ppzzp", func(l *Lib, a []Value) Value {
		key := a[0].Lo
		base := a[1].Lo
		size := a[3].Lo
		compare := a[4].Lo
		for low, high := uint64(0), a[2].Lo; low < high; {
			middle := (low + high) / 2
			switch order := int32(l.m.Call(compare, key, base+middle*size)); {
			case order < 0:
				high = middle
			case order > 0:
				low = middle + 1
			default:
				return word(base + middle*size)
			}
		}
		return Value{}
	})
}

func (l *Lib) alloc(size, align uint64) uint64 {
	p := uint64(0)
	if int64(size) >= 0 {
		p = l.m.Alloc(size, max(align, 16), l.name())
	}
	if p == 0 {
		l.setErrno(enomem)
	}
	return p
}

func (l *Lib) malloc(size uint64) uint64 { return l.alloc(size, 16) }

func (l *Lib) calloc(size uint64) uint64 {
	p := l.malloc(size)
	if p != 0 {
		clear(l.write(p, size))
	}
	return p
}

func (l *Lib) realloc(old, size uint64) uint64 {
	if old == 0 {
		return l.malloc(size)
	}
	if m, ok := l.m.(Resizer); ok && int64(size) > 0 {
		if p := m.Resize(old, size); p != 0 {
			return p
		}
	}
	keep, p := min(size, l.m.BlockSize(old)), uint64(0)
	if size > 0 {
		p = l.malloc(size)
		if p == 0 {
			return 0
		}
		l.move(p, old, keep)
	}
	l.m.Free(old)
	return p
}

func free(l *Lib, a []Value) Value {
	if a[0].Lo != 0 {
		l.m.Free(a[0].Lo)
	}
	return Value{}
}

func (l *Lib) alignedAlloc(size, align uint64) Value {
	if bits.OnesCount64(align) != 1 {
		l.setErrno(einval)
		return Value{}
	}
	return word(l.alloc(size, align))
}

func defHeap(t table) {
	t.def("malloc", "p:z", func(l *Lib, a []Value) Value { return word(l.malloc(a[0].Lo)) })
	t.def("calloc", "p:zz", func(l *Lib, a []Value) Value { return word(l.calloc(product(a[0], a[1]))) })
	t.def("realloc", "p:pz", func(l *Lib, a []Value) Value { return word(l.realloc(a[0].Lo, a[1].Lo)) })
	t.def("reallocarray", "p:pzz", func(l *Lib, a []Value) Value { return word(l.realloc(a[0].Lo, product(a[1], a[2]))) })
	t.def("free _aligned_free", "v:p", free)
	t.def("aligned_alloc memalign", "p:zz", func(l *Lib, a []Value) Value { return l.alignedAlloc(a[1].Lo, a[0].Lo) })
	t.def("_aligned_malloc", "p:zz", func(l *Lib, a []Value) Value { return l.alignedAlloc(a[0].Lo, a[1].Lo) })
	t.def("valloc", "p:z", func(l *Lib, a []Value) Value { return l.alignedAlloc(a[0].Lo, 4096) })
	t.def("posix_memalign", "i:pzz", func(l *Lib, a []Value) Value {
		if a[1].Lo < l.target.PointerSize() || bits.OnesCount64(a[1].Lo) != 1 {
			return signed(einval)
		}
		p := l.alloc(a[2].Lo, a[1].Lo)
		if p == 0 {
			return signed(enomem)
		}
		l.storePointer(a[0].Lo, p)
		return Value{}
	})
	t.def("malloc_usable_size malloc_size _msize", "z:p", func(l *Lib, a []Value) Value {
		if a[0].Lo == 0 {
			return Value{}
		}
		return word(l.m.BlockSize(a[0].Lo))
	})
}

const maxHandlers = 1 << 20

func (l *Lib) atExit(fn uint64, args ...uint64) Value {
	if len(l.handlers) == maxHandlers {
		return l.fail(enomem)
	}
	l.handlers = append(l.handlers, func() { l.m.Call(fn, args...) })
	return Value{}
}

func assertionFailed(expression, file string, line Value, function string) *Fault {
	if function != "" {
		function = " " + function + ":"
	}
	return fault(Aborted, "%s:%d:%s Assertion `%s' failed.", file, uint32(line.Lo), function, expression)
}

func defEnding(t table) {
	t.def("exit", "v:i", func(l *Lib, a []Value) Value {
		status := asInt(a[0])
		l.RunExitHandlers()
		panic(&Exit{Status: status})
	})
	t.def("_exit _Exit quick_exit", "v:i", func(l *Lib, a []Value) Value {
		l.prompt()
		for _, s := range l.streams {
			s.out = nil
		}
		panic(&Exit{Status: asInt(a[0]), Immediate: true})
	})
	t.def("atexit", "i:p", func(l *Lib, a []Value) Value { return l.atExit(a[0].Lo) })
	t.def("__assert_fail", "v:ppip", func(l *Lib, a []Value) Value {
		function := ""
		if a[3].Lo != 0 {
			function = l.text(a[3].Lo)
		}
		panic(assertionFailed(l.text(a[0].Lo), l.text(a[1].Lo), a[2], function))
	})
	t.def("__assert_rtn", "v:ppip", func(l *Lib, a []Value) Value {
		panic(assertionFailed(l.text(a[3].Lo), l.text(a[1].Lo), a[2], l.text(a[0].Lo)))
	})
	t.def("system", "i:p", func(l *Lib, a []Value) Value {
		if a[0].Lo == 0 {
			return Value{} // there is no shell
		}
		panic(fault(Unsupported, "system(%q): this engine does not start other programs", l.str(a[0].Lo)))
	})
}

// findEnv returns the index of a variable, or -1.
func (l *Lib) findEnv(name string) int {
	return slices.IndexFunc(l.environment(), func(p uint64) bool { return bytes.HasPrefix(l.str(p), []byte(name+"=")) })
}

// putEnv replaces a variable by the NAME=value string at p, or removes it if p is null.
func (l *Lib) putEnv(name string, p uint64) Value {
	if name == "" || strings.Contains(name, "=") {
		return l.fail(einval)
	}
	if i := l.findEnv(name); i >= 0 {
		l.env = slices.Delete(l.env, i, i+1)
	}
	if p != 0 {
		l.env = append(l.env, p)
	}
	return Value{}
}

func defEnvironment(t table) {
	t.def("getenv secure_getenv", "p:p", func(l *Lib, a []Value) Value {
		name := l.text(a[0].Lo)
		if i := l.findEnv(name); i >= 0 {
			return word(l.env[i] + uint64(len(name)) + 1)
		}
		return Value{}
	})
	t.def("setenv", "i:ppi", func(l *Lib, a []Value) Value {
		name := l.text(a[0].Lo)
		if asInt(a[2]) == 0 && l.findEnv(name) >= 0 {
			return Value{}
		}
		return l.putEnv(name, l.literal(name+"="+l.text(a[1].Lo)))
	})
	t.def("unsetenv", "i:p", func(l *Lib, a []Value) Value { return l.putEnv(l.text(a[0].Lo), 0) })
	t.def("putenv", "i:p", func(l *Lib, a []Value) Value {
		name, _, assigns := strings.Cut(l.text(a[0].Lo), "=")
		return l.putEnv(name, pointerIf(assigns, a[0].Lo).Lo)
	})
}

// divide returns the quotient and remainder of the first two arguments, which have the given size.
func (l *Lib) divide(a []Value, size uint64) Value {
	n, d := extend(a[0].Lo, size), extend(a[1].Lo, size)
	if d == 0 || d == -1 && n == -1<<(8*size-1) {
		panic(fault(BadCall, "%s(%d, %d) has no result", l.name(), n, d))
	}
	if size == 4 {
		return word(uint64(uint32(n/d)) | uint64(n%d)<<32)
	}
	return Value{Lo: uint64(n / d), Hi: uint64(n % d)}
}

func defArithmetic(t table) {
	abs := func(l *Lib, a []Value) Value {
		n := extend(a[0].Lo, l.calling.fn.Result.size())
		return signed(max(n, -n))
	}
	t.def("abs", "i:i", abs)
	t.def("labs", "l:l", abs)
	t.def("llabs imaxabs _abs64", "z:z", abs)
	t.def("div windows:ldiv", "z:ii", func(l *Lib, a []Value) Value { return l.divide(a, 4) })
	t.def("32:div 32:ldiv", "v:pii", func(l *Lib, a []Value) Value {
		l.storeValue(a[0].Lo, 8, l.divide(a[1:], 4))
		return Value{}
	})
	t.def("riscv32:div riscv32:ldiv", "2:ii", func(l *Lib, a []Value) Value {
		both := l.divide(a, 4).Lo
		return Value{Lo: uint64(uint32(both)), Hi: both >> 32}
	})
	t.def("ldiv lldiv imaxdiv", "2:zz", func(l *Lib, a []Value) Value { return l.divide(a, 8) })
	t.def("windows:lldiv windows:imaxdiv 32:lldiv 32:imaxdiv", "v:pzz", func(l *Lib, a []Value) Value {
		l.storeValue(a[0].Lo, 16, l.divide(a[1:], 8))
		return Value{}
	})
}

// qsort is a merge sort that compares the same pairs in the same order as glibc's, and so is stable.
func (l *Lib) qsort(base, count, size, compare, context uint64) Value {
	if count < 2 || size == 0 {
		return Value{}
	}
	l.peek(base, product(word(size), word(count)))
	order := make([]uint64, count)
	for i := range order {
		order[i] = uint64(i)
	}
	args := []uint64{0, 0, context}[:len(l.calling.fn.Params)-2]
	mergeSort(order, make([]uint64, count/2), func(i, j uint64) bool {
		args[0], args[1] = base+i*size, base+j*size
		return int32(l.m.Call(compare, args...)) <= 0
	})
	spare := l.malloc(size)
	if spare == 0 {
		panic(fault(BadCall, "qsort has no memory left to work in"))
	}
	for start := range count {
		if order[start] == start {
			continue
		}
		l.m.Copy(spare, base+start*size, size)
		i := start
		for from := order[i]; from != start; i, from = from, order[from] {
			l.m.Copy(base+i*size, base+from*size, size)
			order[i] = i
		}
		l.m.Copy(base+i*size, spare, size)
		order[i] = i
	}
	l.m.Free(spare)
	return Value{}
}

func mergeSort(s, spare []uint64, inOrder func(i, j uint64) bool) {
	if len(s) < 2 {
		return
	}
	left, right := s[:len(s)/2], s[len(s)/2:]
	mergeSort(left, spare, inOrder)
	mergeSort(right, spare, inOrder)
	for left = spare[:copy(spare, left)]; len(left) > 0; s = s[1:] {
		if len(right) == 0 || inOrder(left[0], right[0]) {
			s[0], left = left[0], left[1:]
		} else {
			s[0], right = right[0], right[1:]
		}
	}
}
