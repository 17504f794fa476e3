package libstdcxx

import "fmt"

// defUtilities defines the little that <chrono>, <random>, <memory> and <thread> keep in the library.
func defUtilities(t table) {
	t.def("chrono::_V2::system_clock::now()", func(c *call) uint64 { return fromInt(c.system.Now(false)) })
	t.def("chrono::_V2::steady_clock::now()", func(c *call) uint64 { return fromInt(c.system.Now(true)) })

	t.do("random_device::_M_init(string&); random_device::_M_fini()", nothing)
	t.def("random_device::_M_getentropy()", constant(0))
	t.def("random_device::_M_getval()", func(c *call) uint64 {
		// It is seeded by the clock, which the debugger records, so that going back gives the same numbers.
		if c.randomState == 0 {
			c.randomState = fromInt(c.system.Now(false))
		}
		c.randomState++
		return hashBytes(nil, c.randomState)
	})

	t.def("_Sp_make_shared_tag::_S_eq(type_info&)", func(c *call) uint64 { return truth(c.typeName(c.arg[0]) == "St19_Sp_make_shared_tag") })
	// Rust asks for a backtrace when it panics. There is no machine stack to walk, so that is at its end at once.
	const endOfStack = 5
	t.def("_Unwind_Backtrace", constant(endOfStack))
	t.def("thread::hardware_concurrency()", constant(1))
	t.do("__glibcxx_assert_fail(char*, int, char*, char*)", func(c *call) {
		if c.arg[0] == 0 {
			c.system.Abort("an assertion in the C++ library's headers failed")
		}
		c.system.Abort(fmt.Sprintf("%s:%d: %s: Assertion '%s' failed.", c.text(c.arg[0]), toInt(c.arg[1]), c.text(c.arg[2]), c.text(c.arg[3])))
	})
	t.do("__cxa_deleted_virtual", func(c *call) { c.system.Abort("deleted virtual method called") })
}
