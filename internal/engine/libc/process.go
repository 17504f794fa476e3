package libc

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// This file has what programs and the runtimes of other languages, such as Rust's, ask of Linux when they start.

const (
	pageSize     = 4096
	lastSignal   = 64
	sigAbort     = 6
	ignoreSignal = 1 // SIG_IGN
)

// ignoredSignals do nothing unless they have a handler: Linux's SIGCHLD, SIGCONT, SIGURG and SIGWINCH.
var ignoredSignals = []int{17, 18, 23, 28}

// handlerSlot returns where a signal's handler is kept. Nothing outside sends signals: only raise and abort do.
func (l *Lib) handlerSlot(signal int) uint64 {
	return l.static("the table of signal handlers", 8*(lastSignal+1), nil) + 8*uint64(signal)
}

func isSignal(v Value) bool { return 1 <= asInt(v) && asInt(v) <= lastSignal }

// deliver calls a signal's handler, and reports whether the signal has one or is ignored.
func (l *Lib) deliver(signal int) bool {
	handler := l.load(l.handlerSlot(signal), 8)
	if handler > ignoreSignal {
		l.m.Call(handler, uint64(signal), 0, 0)
	}
	return handler != 0
}

func defSignals(t table) {
	t.def("signal __sysv_signal", "p:ip", func(l *Lib, a []Value) Value {
		if !isSignal(a[0]) {
			return l.fail(einval)
		}
		old := l.load(l.handlerSlot(asInt(a[0])), 8)
		l.store(l.handlerSlot(asInt(a[0])), 8, a[1].Lo)
		return word(old)
	})
	t.def("linux:sigaction", "i:ipp", func(l *Lib, a []Value) Value {
		if !isSignal(a[0]) {
			return l.fail(einval)
		}
		slot := l.handlerSlot(asInt(a[0]))
		old := l.load(slot, 8)
		if a[1].Lo != 0 {
			l.store(slot, 8, l.loadPointer(a[1].Lo))
		}
		if a[2].Lo != 0 {
			const maskSize = 128
			clear(l.write(a[2].Lo, 3*l.target.PointerSize()+maskSize))
			l.storePointer(a[2].Lo, old)
		}
		return Value{}
	})
	for name, signals := range map[string]uint64{"linux:sigemptyset": 0, "linux:sigfillset": 1<<lastSignal - 1} {
		t.def(name, "i:p", func(l *Lib, a []Value) Value {
			l.store(a[0].Lo, 8, signals)
			return Value{}
		})
	}
	t.def("raise", "i:i", func(l *Lib, a []Value) Value {
		if asInt(a[0]) == 0 {
			return Value{}
		}
		if !isSignal(a[0]) {
			return l.fail(einval)
		}
		harmless := l.target.OS == Linux && slices.Contains(ignoredSignals, asInt(a[0]))
		if !l.deliver(asInt(a[0])) && !harmless {
			panic(fault(Aborted, "the program raised signal %d, for which it has no handler", asInt(a[0])))
		}
		return Value{}
	})
	t.def("abort", "v:", func(l *Lib, _ []Value) Value {
		slot := l.handlerSlot(sigAbort)
		handler := l.load(slot, 8)
		l.store(slot, 8, 0) // the handler may itself call abort
		if handler > ignoreSignal {
			l.m.Call(handler, sigAbort, 0, 0)
		}
		panic(fault(Aborted, "the program called abort"))
	})
	// Handlers run on the ordinary stack, so another is never in use.
	t.def("linux:sigaltstack", "i:pp", func(l *Lib, a []Value) Value {
		const disabled = 2
		if size := l.target.PointerSize(); a[1].Lo != 0 {
			clear(l.write(a[1].Lo, 3*size))
			l.store(a[1].Lo+size, 4, disabled)
		}
		return Value{}
	})
}

func defPages(t table) {
	t.def("linux:mmap linux:mmap64", "p:pliiil", func(l *Lib, a []Value) Value {
		const fixed, anonymous = 0x10, 0x20
		if a[3].Lo&(fixed|anonymous) != anonymous {
			panic(fault(Unsupported, "mmap can give only fresh memory, not a file or a given address"))
		}
		size := (a[1].Lo + pageSize - 1) &^ (pageSize - 1)
		if size == 0 {
			return l.fail(einval)
		}
		p := l.alloc(size, pageSize)
		if p == 0 {
			return signed(-1)
		}
		clear(l.write(p, size))
		return word(p)
	})
	t.def("linux:munmap", "i:pl", func(l *Lib, a []Value) Value {
		if l.m.BlockSize(a[0].Lo)-a[1].Lo >= pageSize {
			panic(fault(Unsupported, "munmap can release only the whole of what mmap gave"))
		}
		l.m.Free(a[0].Lo)
		return Value{}
	})
	// Guard pages add nothing where the engine checks accesses itself.
	t.def("linux:mprotect", "i:pli", constant(0))
}

func (l *Lib) getcwd(a []Value) Value {
	dir := l.gate.workingDir()
	p, needed := a[0].Lo, length(dir.data)+1
	switch {
	case dir.errno != 0:
		l.setErrno(dir.errno)
		return Value{}
	case a[1].Lo < needed && (p != 0 || a[1].Lo != 0):
		l.setErrno(erange)
		return Value{}
	case p == 0:
		p = l.malloc(max(needed, a[1].Lo))
	}
	if p != 0 {
		l.putString(p, dir.data)
	}
	return word(p)
}

func defProcess(t table) {
	defSignals(t)
	defPages(t)
	t.def("linux:sysconf", "l:i", func(l *Lib, a []Value) Value {
		const clockTicks, pageBytes, processors, processorsOnline = 2, 30, 83, 84
		value, ok := map[int]int{clockTicks: 100, pageBytes: pageSize, processors: 1, processorsOnline: 1}[asInt(a[0])]
		if !ok {
			return l.fail(einval)
		}
		return signed(value)
	})
	t.def("sched_yield", "i:", constant(0))
	t.def("getcwd", "p:pz", (*Lib).getcwd)
	t.def("access", "i:pi", func(l *Lib, a []Value) Value { return l.result(l.gate.access(l.text(a[0].Lo), asInt(a[1]))) })
	t.def("linux:getauxval", "l:l", constant(0))
	t.def("linux:gettid", "i:", func(l *Lib, _ []Value) Value { return signed(l.gate.pid()) })
	t.def("linux:pthread_getattr_np", "i:lp", constant(int(enosys))) // the stack is not one block of memory
	t.def("linux:pthread_attr_init linux:pthread_attr_destroy", "i:p", constant(0))
	t.def("linux:__cxa_thread_atexit_impl", "i:ppp", func(l *Lib, a []Value) Value { return l.atExit(a[0].Lo, a[1].Lo) })
	// Reading and writing wait by themselves, so every descriptor counts as ready for what is asked.
	t.def("linux:poll", "i:pli", func(l *Lib, a []Value) Value {
		const in, out = 1, 4
		ready := 0
		for i := range a[1].Lo {
			entry := a[0].Lo + 8*i
			events := l.load(entry+4, 2) & (in | out)
			l.store(entry+6, 2, events)
			ready += int(truth(events != 0).Lo)
		}
		return signed(ready)
	})
	t.def("linux:writev", "l:ipi", func(l *Lib, a []Value) Value {
		total := 0
		size := l.target.PointerSize()
		for i := range uint64(max(asInt(a[2]), 0)) {
			entry := a[1].Lo + 2*size*i
			wrote := t["write"].run(l, []Value{a[0], word(l.loadPointer(entry)), word(l.loadPointer(entry + size))})
			if int64(wrote.Lo) < 0 {
				return wrote
			}
			total += int(wrote.Lo)
		}
		return signed(total)
	})
	t.def("linux:getrandom", "l:pli", func(l *Lib, a []Value) Value {
		// The seed is the clock, which the debugger records, so that going back gives the same bytes.
		random := rand.NewPCG(uint64(l.sinceEpoch()), a[0].Lo)
		b := l.write(a[0].Lo, a[1].Lo)
		for i := range b {
			b[i] = byte(random.Uint64())
		}
		return a[1]
	})
	t.def("tmpnam", "p:p", func(l *Lib, a []Value) Value {
		p := a[0].Lo
		if p == 0 {
			p = l.static("the result of tmpnam", 20, nil)
		}
		l.putString(p, fmt.Appendf(nil, "/tmp/file%06x", uint64(l.sinceEpoch()/1000)&0xffffff))
		return word(p)
	})
}
