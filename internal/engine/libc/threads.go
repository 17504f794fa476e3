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
	// std::call_once passes this to pthread_once, and leaves its own function in a variable.
	t.def("linux:__once_proxy", "v:", func(l *Lib, _ []Value) Value { return word(l.m.Call(l.loadPointer(l.Global("_ZSt11__once_call")))) })
	// No thread can be waiting.
	t.def("pthread_cond_init", "i:pp", constant(0))
	t.def("pthread_cond_signal pthread_cond_broadcast pthread_cond_destroy", "i:p", constant(0))
	defThreadKeys(t)
	t.def("pthread_self", "l:", constant(1))
}

// defThreadKeys defines thread-specific data. The main thread's destructors never run.
func defThreadKeys(t table) {
	const maxKeys, again = 1024, 11
	t.def("linux:pthread_key_create", "i:pp", func(l *Lib, a []Value) Value {
		if len(l.threadKeys) == maxKeys {
			return word(again)
		}
		l.store(a[0].Lo, 4, uint64(len(l.threadKeys)))
		l.threadKeys = append(l.threadKeys, 0)
		return Value{}
	})
	t.def("linux:pthread_key_delete", "i:i", constant(0))
	t.def("linux:pthread_setspecific", "i:ip", func(l *Lib, a []Value) Value {
		if a[0].Lo >= uint64(len(l.threadKeys)) {
			return signed(einval)
		}
		l.threadKeys[a[0].Lo] = a[1].Lo
		return Value{}
	})
	t.def("linux:pthread_getspecific", "p:i", func(l *Lib, a []Value) Value {
		if a[0].Lo >= uint64(len(l.threadKeys)) {
			return Value{}
		}
		return word(l.threadKeys[a[0].Lo])
	})
}
