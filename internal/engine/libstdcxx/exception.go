package libstdcxx

import (
	"fmt"
	"slices"
)

// This file is "Itanium C++ ABI: Exception Handling", level 2. Level 1, the walk over the stack, is
// the engine's. What a real runtime keeps in a header before the thrown object is kept here in Go.

// A thrownObject is the value that a throw makes. It lives while it is thrown, handled or held by an exception_ptr.
type thrownObject struct {
	address, info, destructor uint64
	references                int
}

// An Exception is one throw of an object. It is the value of the panic that leaves the runtime.
type Exception struct {
	// Pointer is what a landing pad gets, and passes back to __cxa_begin_catch or resume.
	Pointer uint64

	runtime  *Runtime
	object   *thrownObject
	adjusted uint64   // what the latest handler to match is to see
	allowed  []uint64 // the types in the exception specification that it has broken
	handlers int      // how many are in progress
	rethrown bool
}

type exceptionState struct {
	objects    map[uint64]*thrownObject
	exceptions map[uint64]*Exception // by Pointer
	caught     []*Exception          // those being handled, the innermost last
	uncaught   int
	raised     *Exception // that of the panic in progress
	trying     int        // how many calls of try are in progress

	terminateHandler, unexpectedHandler, newHandler uint64
}

// IsCaughtBy reports whether a catch clause takes the exception. A null type_info stands for catch (...).
func (e *Exception) IsCaughtBy(info uint64) bool {
	r, object := e.runtime, e.object
	adjusted, ok := object.address, true
	if info != 0 {
		adjusted, ok = r.match(info, object.info, object.address)
	}
	if ok {
		e.adjusted = adjusted
	}
	return ok
}

// Breaks reports whether the exception is none of those that a specification such as throw(A, B) allows.
func (e *Exception) Breaks(allowed []uint64) bool {
	if slices.ContainsFunc(allowed, e.IsCaughtBy) {
		return false
	}
	e.allowed = allowed
	return true
}

// String describes what was thrown, as in `std::runtime_error ("no file")` or `int (3)`. It runs none of the program.
func (e *Exception) String() string {
	r, object := e.runtime, e.object
	name := r.readableName(object.info)
	switch r.typeName(object.info) {
	case "i":
		return fmt.Sprintf("int (%d)", toInt(r.load(object.address, 4)))
	case "PKc":
		if p := r.word(object.address); p != 0 {
			return fmt.Sprintf("const char * (%q)", r.text(p))
		}
	}
	base, ok := r.publicBase(object.info, object.address, r.typeOf("exception"))
	if ok && r.own(r.method(base, whatSlot)) != nil {
		return fmt.Sprintf("%s (%q)", name, r.text(r.invoke(r.method(base, whatSlot), base)))
	}
	return name
}

// Resume goes on unwinding, out of the Go code that has called the program.
func (e *Exception) Resume() {
	e.runtime.raised = e
	panic(e)
}

// Raised returns the exception whose panic is in progress, if any, and forgets it. A deferred function
// that gets one must recover. It need not touch other panics, which so pass at no cost.
func (r *Runtime) Raised() *Exception {
	e := r.raised
	r.raised = nil
	return e
}

// try runs body as in a try block with catch (...), and returns what it threw, which is now being handled.
func (r *Runtime) try(body func()) (e *Exception) {
	r.trying++
	defer func() {
		r.trying--
		e = r.Raised()
		if e != nil {
			_ = recover()
			r.beginCatch(e)
		}
	}()
	body()
	return nil
}

// raise begins to unwind. With no handler anywhere it terminates at once, and runs no destructors.
func (r *Runtime) raise(e *Exception) {
	r.uncaught++
	if r.trying == 0 && !r.system.WillCatch(e) {
		r.beginCatch(e)
		r.terminate()
	}
	e.Resume()
}

func (r *Runtime) throw(object *thrownObject) {
	object.references++
	e := &Exception{Pointer: object.address, runtime: r, object: object}
	if r.exceptions[e.Pointer] != nil {
		// rethrow_exception throws an object that is already being thrown or handled.
		e.Pointer = r.memory.Alloc(1, 16, "std::rethrow_exception")
	}
	r.exceptions[e.Pointer] = e
	r.raise(e)
}

func (r *Runtime) adopt(address, info, destructor uint64) *thrownObject {
	object := &thrownObject{address: address, info: info, destructor: destructor}
	r.objects[address] = object
	return object
}

func (r *Runtime) dropReference(object *thrownObject) {
	object.references--
	if object.references > 0 {
		return
	}
	delete(r.objects, object.address)
	if object.destructor != 0 {
		r.invoke(object.destructor, object.address)
	}
	r.memory.Free(object.address)
}

func (r *Runtime) exceptionAt(pointer uint64) *Exception {
	e := r.exceptions[pointer]
	if e == nil {
		r.system.Misuse("this is not an exception that is being thrown; it must come from a landingpad")
	}
	return e
}

// current returns the exception of the innermost handler, or nil.
func (r *Runtime) current() *Exception {
	if len(r.caught) == 0 {
		return nil
	}
	return r.caught[len(r.caught)-1]
}

func (r *Runtime) beginCatch(e *Exception) {
	r.uncaught--
	e.handlers++
	e.rethrown = false
	if r.current() != e {
		r.caught = append(r.caught, e)
	}
}

func (r *Runtime) endCatch() {
	e := r.current()
	if e == nil {
		return
	}
	e.handlers--
	if e.handlers > 0 {
		return
	}
	r.caught = r.caught[:len(r.caught)-1]
	if e.rethrown {
		return
	}
	delete(r.exceptions, e.Pointer)
	if e.Pointer != e.object.address {
		r.memory.Free(e.Pointer)
	}
	r.dropReference(e.object)
}

func (r *Runtime) rethrow() {
	e := r.current()
	if e == nil {
		r.terminate()
		return
	}
	e.rethrown = true
	r.raise(e)
}

// passOn leaves the handler that try began, by `throw;`.
func (r *Runtime) passOn(e *Exception) {
	e.rethrown = true
	r.endCatch()
	r.raise(e)
}

func (r *Runtime) terminate() {
	e := r.current()
	if r.terminateHandler != 0 && r.own(r.terminateHandler) == nil {
		r.try(func() { r.invoke(r.terminateHandler) })
		r.system.Abort("the handler given to std::set_terminate did not end the program")
	}
	if e == nil {
		r.system.Abort("the program called std::terminate")
		return
	}
	thrown := e.String()
	base, ok := r.publicBase(e.object.info, e.object.address, r.typeOf("exception"))
	if ok && r.own(r.method(base, whatSlot)) == nil {
		thrown += fmt.Sprintf(" (%q)", r.text(r.invoke(r.method(base, whatSlot), base)))
	}
	r.system.Abort("std::terminate was called after a throw of " + thrown)
}

func (r *Runtime) unexpected() {
	if r.unexpectedHandler != 0 {
		r.invoke(r.unexpectedHandler)
	}
	r.terminate()
}

// callUnexpected deals with an exception that has broken a dynamic exception specification.
// The handler for that may throw another, which the specification has to allow.
func (r *Runtime) callUnexpected(e *Exception) {
	allowed := e.allowed
	r.beginCatch(e)
	next := r.try(r.unexpected)
	if !next.Breaks(allowed) {
		next.rethrown = true
		r.endCatch()
		r.endCatch()
		r.raise(next)
	}
	if !slices.ContainsFunc(allowed, func(info uint64) bool {
		_, ok := r.publicBase(r.typeOf("bad_exception"), 0, info)
		return ok
	}) {
		r.terminate()
	}
	r.endCatch()
	r.endCatch()
	r.throwStandard("bad_exception", "")
}

// OutOfMemory is what operator new does when it has no block: it calls the new handler, after which
// it should try again, or throws std::bad_alloc.
func (r *Runtime) OutOfMemory() {
	if r.newHandler == 0 {
		r.throwStandard("bad_alloc", "")
	}
	r.invoke(r.newHandler)
}

func defExceptions(t table) {
	t.def("__cxa_allocate_exception", func(c *call) uint64 { return c.allocateException(c.arg[0]) })
	t.do("__cxa_free_exception", func(c *call) { c.memory.Free(c.arg[0]) })
	t.do("__cxa_throw", func(c *call) { c.throw(c.adopt(c.arg[0], c.arg[1], c.arg[2])) })
	t.do("_Unwind_Resume", func(c *call) { c.exceptionAt(c.arg[0]).Resume() })
	t.def("__cxa_get_exception_ptr", func(c *call) uint64 { return c.exceptionAt(c.arg[0]).adjusted })
	t.def("__cxa_begin_catch", func(c *call) uint64 {
		e := c.exceptionAt(c.arg[0])
		c.beginCatch(e)
		return e.adjusted
	})
	t.do("__cxa_end_catch", func(c *call) { c.endCatch() })
	t.do("__cxa_rethrow", func(c *call) { c.rethrow() })
	t.def("__cxa_current_exception_type", func(c *call) uint64 {
		if e := c.current(); e != nil {
			return e.object.info
		}
		return 0
	})
	t.do("__cxa_call_unexpected", func(c *call) { c.callUnexpected(c.exceptionAt(c.arg[0])) })
	t.do("terminate()", func(c *call) { c.terminate() })
	t.do("unexpected()", func(c *call) { c.unexpected() })
	t.def("uncaught_exception()", func(c *call) uint64 { return truth(c.uncaught > 0) })
	t.def("uncaught_exceptions()", func(c *call) uint64 { return fromInt(c.uncaught) })

	for name, handler := range map[string]func(*call) *uint64{
		"terminate":   func(c *call) *uint64 { return &c.terminateHandler },
		"unexpected":  func(c *call) *uint64 { return &c.unexpectedHandler },
		"new_handler": func(c *call) *uint64 { return &c.newHandler },
	} {
		get := func(c *call) uint64 {
			if *handler(c) == 0 && name != "new_handler" {
				return c.address("terminate()")
			}
			return *handler(c)
		}
		t.def("get_"+name+"()", get)
		t.def("set_"+name+"(void (*)())", func(c *call) uint64 {
			old := get(c)
			*handler(c) = c.arg[0]
			return old
		})
	}
}

func (r *Runtime) allocateException(size uint64) uint64 {
	p := r.memory.Alloc(size, 16, "throw")
	if p == 0 {
		r.terminate()
	}
	return p
}

// defExceptionPointers defines std::exception_ptr, which is the address of a thrown object.
func defExceptionPointers(t table) {
	const class = "__exception_ptr::exception_ptr"
	held := func(r *Runtime, pointer uint64) *thrownObject {
		object := r.objects[r.word(pointer)]
		if object == nil {
			r.system.Misuse("this std::exception_ptr holds no exception")
		}
		return object
	}
	hold := func(c *call, address uint64) {
		c.setWords(c.arg[0], address)
		if address != 0 {
			held(c.Runtime, c.arg[0]).references++
		}
	}
	release := func(r *Runtime, pointer uint64) {
		if r.word(pointer) != 0 {
			r.dropReference(held(r, pointer))
			r.setWords(pointer, 0)
		}
	}
	t.do("__cxa_init_primary_exception", func(c *call) { c.adopt(c.arg[0], c.arg[1], c.arg[2]) })
	t.do(in(class, "exception_ptr(void*)"), func(c *call) { hold(c, c.arg[1]) })
	t.do(in(class, "_M_addref()"), func(c *call) { hold(c, c.word(c.arg[0])) })
	t.do(in(class, "_M_release()"), func(c *call) { release(c.Runtime, c.arg[0]) })
	t.def(in(class, "_M_get()"), func(c *call) uint64 { return c.word(c.arg[0]) })
	t.def(in(class, "__cxa_exception_type()"), func(c *call) uint64 { return held(c.Runtime, c.arg[0]).info })
	t.do("current_exception()", func(c *call) {
		if e := c.current(); e != nil {
			hold(c, e.object.address)
		} else {
			hold(c, 0)
		}
	})
	t.do("rethrow_exception("+class+")", func(c *call) { c.throw(held(c.Runtime, c.arg[0])) })
	t.destructor("nested_exception", func(r *Runtime, this uint64) { release(r, this+8) })
}
