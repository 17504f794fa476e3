package libc

import "bytes"

// defCompilerHelpers defines the functions of libatomic that clang calls for an object that is too
// large or too loosely aligned for an instruction. With one thread they are plain copies.
func defCompilerHelpers(t table) {
	t.def("__atomic_load", "v:zppi", func(l *Lib, a []Value) Value {
		l.move(a[2].Lo, a[1].Lo, a[0].Lo)
		return Value{}
	})
	t.def("__atomic_store", "v:zppi", func(l *Lib, a []Value) Value {
		l.move(a[1].Lo, a[2].Lo, a[0].Lo)
		return Value{}
	})
	t.def("__atomic_exchange", "v:zpppi", func(l *Lib, a []Value) Value {
		size, object := a[0].Lo, a[1].Lo
		spare := l.m.Alloc(size, 16, l.name()) // the new value and the old may have one buffer
		l.move(spare, object, size)
		l.move(object, a[2].Lo, size)
		l.move(a[3].Lo, spare, size)
		l.m.Free(spare)
		return Value{}
	})
	t.def("__atomic_compare_exchange", "i:zpppii", func(l *Lib, a []Value) Value {
		size := a[0].Lo
		object := a[1].Lo
		expected := a[2].Lo
		desired := a[3].Lo
		same := bytes.Equal(l.peek(object, size), l.peek(expected, size))
		if same {
			l.move(object, desired, size)
		} else {
			l.move(expected, object, size)
		}
		return truth(same)
	})
}
