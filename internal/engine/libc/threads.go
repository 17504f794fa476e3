package libc

// defThreads defines the locks of pthread.h for a program with one thread, as std::mutex and libraries use them.
// A mutex's first int counts how often it is held.
func defThreads(t table) {
	const kindAt, recursive = 16, 1
	const busy, notOwner = 16, 1
	t.def("linux:pthread_mutex_init", "i:pp", func(l *Lib, a []Value) Value {
		clear(l.write(a[0].Lo, kindAt+4))
		if a[1].Lo != 0 {
			l.move(a[0].Lo+kindAt, a[1].Lo, 4)
		}
		return Value{}
	})
	t.def("linux:pthread_mutexattr_init", "i:p", func(l *Lib, a []Value) Value {
		l.store(a[0].Lo, 4, 0)
		return Value{}
	})
	t.def("linux:pthread_mutexattr_settype", "i:pi", func(l *Lib, a []Value) Value {
		l.store(a[0].Lo, 4, a[1].Lo)
		return Value{}
	})
	t.def("pthread_mutex_destroy pthread_mutexattr_destroy", "i:p", constant(0))
	tryLock := func(l *Lib, a []Value) Value {
		held := l.load(a[0].Lo, 4)
		if held > 0 && l.load(a[0].Lo+kindAt, 4) != recursive {
			return word(busy)
		}
		l.store(a[0].Lo, 4, held+1)
		return Value{}
	}
	t.def("linux:pthread_mutex_trylock", "i:p", tryLock)
	t.def("linux:pthread_mutex_lock", "i:p", func(l *Lib, a []Value) Value {
		if tryLock(l, a).Lo != 0 {
			panic(fault(BadCall, "the only thread locks a mutex that it already holds, and would wait for ever"))
		}
		return Value{}
	})
	t.def("linux:pthread_mutex_unlock", "i:p", func(l *Lib, a []Value) Value {
		held := l.load(a[0].Lo, 4)
		if held == 0 {
			return word(notOwner)
		}
		l.store(a[0].Lo, 4, held-1)
		return Value{}
	})
	t.def("linux:pthread_once", "i:pp", func(l *Lib, a []Value) Value {
		if l.load(a[0].Lo, 4) == 0 {
			l.m.Call(a[1].Lo)
			l.store(a[0].Lo, 4, 2)
		}
		return Value{}
	})
	t.def("pthread_self", "l:", constant(1))
}
