package libstdcxx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A standardException is a class of <exception>, <stdexcept> and their like. An object is a vptr
// and, if the class has no fixed text, a pointer to its message.
type standardException struct {
	name, base string
	text       string // what what() always gives, if anything
	mangled    string // if it is not just the name in std
}

const (
	whatSlot  = 2
	messageAt = 8
	codeAt    = 16 // the error_code of a system_error: an int, and a pointer to its category
)

var standardExceptions = []standardException{
	{name: "exception", text: "std::exception"},
	{name: "bad_alloc", base: "exception", text: "std::bad_alloc"},
	{name: "bad_array_new_length", base: "bad_alloc", text: "std::bad_array_new_length"},
	{name: "bad_cast", base: "exception", text: "std::bad_cast"},
	{name: "bad_typeid", base: "exception", text: "std::bad_typeid"},
	{name: "bad_exception", base: "exception", text: "std::bad_exception"},
	{name: "bad_function_call", base: "exception", text: "bad_function_call"},
	{name: "bad_weak_ptr", base: "exception", text: "bad_weak_ptr"},
	{name: "logic_error", base: "exception"},
	{name: "domain_error", base: "logic_error"},
	{name: "invalid_argument", base: "logic_error"},
	{name: "length_error", base: "logic_error"},
	{name: "out_of_range", base: "logic_error"},
	{name: "runtime_error", base: "exception"},
	{name: "range_error", base: "runtime_error"},
	{name: "overflow_error", base: "runtime_error"},
	{name: "underflow_error", base: "runtime_error"},
	{name: "regex_error", base: "runtime_error"},
	{name: "system_error", base: "runtime_error"},
	{name: "ios_base::failure", base: "system_error", mangled: "NSt8ios_base7failureB5cxx11E"},
}

func (e standardException) class() *class {
	return &class{name: e.name, mangled: cmp.Or(e.mangled, inStd(e.name)), base: e.base, virtuals: []string{e.name + "::what()"}}
}

// setMessage gives an exception its own copy of a message.
func (r *Runtime) setMessage(object uint64, message string) {
	p := r.memory.Alloc(uint64(len(message))+1, 16, "an exception's constructor")
	r.write(p, []byte(message+"\x00"))
	r.setWords(object+messageAt, p)
}

// newStandard makes an object to throw. A class with a fixed text ignores the message.
func (r *Runtime) newStandard(name, message string) *thrownObject {
	const largest = 32
	p := r.allocateException(largest)
	r.setWords(p, r.vptr(name))
	if slices.ContainsFunc(standardExceptions, func(e standardException) bool { return e.name == name && e.text == "" }) {
		r.setMessage(p, message)
	}
	return r.adopt(p, r.typeOf(name), r.address(destructorOf(name)))
}

func (r *Runtime) throwStandard(name, message string) { r.throw(r.newStandard(name, message)) }

// regexErrors has the message for each std::regex_constants::error_type.
var regexErrors = []string{
	"Invalid collating element in regular expression", "Invalid character class in regular expression",
	"Invalid escape in regular expression", "Invalid back reference in regular expression",
	"Mismatched '[' and ']' in regular expression", "Mismatched '(' and ')' in regular expression",
	"Mismatched '{' and '}' in regular expression", "Invalid range in '{}' in regular expression",
	"Invalid character range in regular expression", "Insufficient memory to compile regular expression",
	"Invalid '?', '*', or '+' in regular expression", "Complexity of regex match exceeds implementation limits",
	"Insufficient memory to determine regex match", "Unexpected null character in regular expression",
	"Conflicting regex grammar options",
}

const streamErrorText = "iostream error"

// throwFailure throws std::ios_base::failure.
func (r *Runtime) throwFailure(message string) {
	object := r.newStandard("ios_base::failure", message+": "+streamErrorText)
	r.setWords(object.address+codeAt, 1, r.category("iostream"))
	r.throw(object)
}

func defStandardExceptions(t table) {
	for _, e := range standardExceptions {
		if e.text == "" {
			defExceptionWithMessage(t, e.name)
			continue
		}
		t.destructor(e.name, trivial)
		t.def(e.name+"::what()", func(c *call) uint64 { return c.literal(e.text) })
		t.do("__throw_"+e.name+"()", func(c *call) { c.throwStandard(e.name, "") })
	}
	t["__cxa_bad_cast"] = t["__throw_bad_cast()"]
	t["__cxa_bad_typeid"] = t["__throw_bad_typeid()"]
	t["__cxa_throw_bad_array_new_length"] = t["__throw_bad_array_new_length()"]
	t.do("__throw_out_of_range_fmt(char*, ...)", func(c *call) {
		// The headers use only %s and %zu here.
		pieces := strings.Split(c.text(c.arg[0]), "%")
		for i := 1; i < min(len(pieces), len(c.arg)); i++ {
			if rest, ok := strings.CutPrefix(pieces[i], "s"); ok {
				pieces[i] = c.text(c.arg[i]) + rest
			} else {
				pieces[i] = fmt.Sprint(c.arg[i]) + strings.TrimPrefix(pieces[i], "zu")
			}
		}
		c.throwStandard("out_of_range", strings.Join(pieces, ""))
	})
	t.do("__throw_ios_failure(char*)", func(c *call) { c.throwFailure(c.text(c.arg[0])) })
	t.do("__throw_system_error(int)", func(c *call) {
		object := c.newStandard("system_error", c.text(c.system.C("strerror", c.arg[0])))
		c.setWords(object.address+codeAt, c.arg[0], c.category("generic"))
		c.throw(object)
	})
	t.do("__throw_regex_error(regex_constants::error_type)", func(c *call) {
		code := min(uint32(c.arg[0]), uint32(len(regexErrors)-1))
		object := c.newStandard("regex_error", regexErrors[code])
		c.setWords(object.address+codeAt, uint64(code))
		c.throw(object)
	})
	failure := func(c *call, message string) {
		c.setWords(c.arg[0], c.vptr("ios_base::failure"), 0, 1, c.category("iostream"))
		c.setMessage(c.arg[0], message+": "+streamErrorText)
	}
	for _, form := range []string{"string&", "char*"} {
		construct := func(c *call) { failure(c, string(c.bytesOf(sourceForms[form](c.Runtime, c.arg[1:], "")))) }
		t.do("ios_base::failure::failure("+form+")", construct)
		t.do("ios_base::failure::failure("+form+", error_code&)", func(c *call) {
			construct(c)
			c.move(c.arg[0]+codeAt, c.arg[2], 16)
		})
	}
}

func defExceptionWithMessage(t table, name string) {
	construct := func(parameter string, message func(c *call) string) {
		t.do(fmt.Sprintf("%s::%s(%s)", name, lastName(name), parameter), func(c *call) {
			text := message(c)
			c.setWords(c.arg[0], c.vptr(name))
			c.setMessage(c.arg[0], text)
		})
	}
	ofOther := func(c *call) string { return c.text(c.word(c.arg[1] + messageAt)) }
	construct("char*", func(c *call) string { return c.text(c.arg[1]) })
	construct("string&", func(c *call) string { return string(c.stringAt(c.arg[1]).bytes()) })
	construct(name+"&", ofOther)
	construct(name+"&&", ofOther)
	t.def(in(name, "operator=("+name+"&); operator=("+name+"&&)"), func(c *call) uint64 {
		old := c.word(c.arg[0] + messageAt)
		c.setMessage(c.arg[0], ofOther(c))
		c.memory.Free(old)
		return c.arg[0]
	})
	t.destructor(name, func(r *Runtime, this uint64) { r.memory.Free(r.word(this + messageAt)) })
	t.def(name+"::what()", func(c *call) uint64 { return c.word(c.arg[0] + messageAt) })
	t.do("__throw_"+name+"(char*)", func(c *call) { c.throwStandard(name, c.text(c.arg[0])) })
}

const categoryVirtuals = "name(); _M_message(int); message(int); default_error_condition(int); " +
	"equivalent(int, error_condition&); equivalent(error_code&, int)"

// category returns one of the library's error categories: a vptr, and a pointer to its name.
func (r *Runtime) category(name string) uint64 {
	return r.static("std::"+name+"_category()", 16, func(p uint64) { r.setWords(p, r.vptr("_V2::error_category"), r.literal(name)) })
}

func defErrorCategories(t table) {
	const class = "_V2::error_category"
	for prefix, name := range map[string]string{"_V2::generic": "generic", "_V2::system": "system", "iostream": "iostream"} {
		t.def(prefix+"_category()", func(c *call) uint64 { return c.category(name) })
	}
	// conditionOf returns the category of the portable condition for a category's codes.
	conditionOf := func(c *call, category uint64) uint64 {
		if category == c.category("system") {
			return c.category("generic")
		}
		return category
	}
	t.destructor(class, trivial)
	t.def(in(class, "name()"), func(c *call) uint64 { return c.word(c.arg[0] + 8) })
	t.do(in(class, "message(int)"), func(c *call) {
		message := streamErrorText
		if c.arg[1] != c.category("iostream") {
			message = c.text(c.system.C("strerror", c.arg[2]))
		}
		c.newString(c.arg[0]).appendBytes([]byte(message))
	})
	t.def(in(class, "default_error_condition(int)"), func(c *call) uint64 {
		c.high = conditionOf(c, c.arg[0])
		return c.arg[1]
	})
	t.def(in(class, "equivalent(int, error_condition&)"), func(c *call) uint64 {
		return truth(toInt(c.arg[1]) == toInt(c.load(c.arg[2], 4)) && conditionOf(c, c.arg[0]) == c.word(c.arg[2]+8))
	})
	t.def(in(class, "equivalent(error_code&, int)"), func(c *call) uint64 {
		return truth(toInt(c.arg[2]) == toInt(c.load(c.arg[1], 4)) && c.arg[0] == c.word(c.arg[1]+8))
	})
}
