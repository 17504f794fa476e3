package libstdcxx

import (
	"bytes"
	"fmt"
)

// There is one locale, "C". Of its facets there are ctype<char>, which the headers of the streams
// use, collate<char> for <regex>, and time_put<char> for std::put_time.

// classicLocale returns what every std::locale points to: a count of references, and an array of
// facets with its length. Inline code looks there only for ctype<char>.
func (r *Runtime) classicLocale() uint64 {
	return r.static("the C locale", 32, func(p uint64) { r.setWords(p, 1, p+24, 1, r.ctype()) })
}

// facet returns the object of a class of facet that has no state.
func (r *Runtime) facet(class string) uint64 {
	return r.static("std::"+class, 24, func(p uint64) { r.setWords(p, r.vptr(class)) })
}

const (
	collate = "collate<char>"
	timePut = "time_put<char, ostreambuf_iterator >"

	collateVirtuals = "do_compare(char*, char*, char*, char*); do_transform(char*, char*); do_hash(char*, char*)"
	timePutVirtuals = "do_put(ostreambuf_iterator, ios_base&, char, tm*, char, char)"
)

// accessors returns the signatures of the functions that find a facet.
func accessors(class string) string {
	return fmt.Sprintf("%[1]s& use_facet<%[1]s >(locale&); %[1]s* __try_use_facet<%[1]s >(locale&)", class)
}

const ctypeVirtuals = "do_toupper(char); do_toupper(char*, char*); do_tolower(char); do_tolower(char*, char*); " +
	"do_widen(char); do_widen(char*, char*, char*); do_narrow(char, char); do_narrow(char*, char*, char, char*)"

// ctype returns the facet. Inline functions read its tables, each of which has a flag that says it is filled in.
func (r *Runtime) ctype() uint64 {
	const size, classesAt, widenReadyAt, widenAt, narrowAt, narrowReadyAt = 576, 48, 56, 57, 313, 569
	return r.static("std::ctype<char>", size, func(p uint64) {
		r.setWords(p, r.vptr("ctype<char>"))
		r.setWords(p+classesAt, r.word(r.system.C("__ctype_b_loc")))
		r.store(p+widenReadyAt, 1, 1)
		r.store(p+narrowReadyAt, 1, 1)
		for c := range uint64(256) {
			r.store(p+widenAt+c, 1, c)
			r.store(p+narrowAt+c, 1, c)
		}
	})
}

func toLower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c - 'A' + 'a'
	}
	return c
}

func defLocale(t table) {
	t.do("locale::locale(); locale::locale(locale&); locale::global(locale&)", func(c *call) { c.setWords(c.arg[0], c.classicLocale()) })
	t.do("locale::locale(char*)", func(c *call) {
		if name := c.text(c.arg[1]); name != "" && name != "C" && name != "POSIX" {
			c.throwStandard("runtime_error", "locale::facet::_S_create_c_locale name not valid")
		}
		c.setWords(c.arg[0], c.classicLocale())
	})
	t.do("locale::~locale(); ctype<char>::_M_widen_init(); ctype<char>::_M_narrow_init()", nothing)
	t.def("locale::operator=(locale&)", this)
	t.def("locale::operator==(locale&); bool has_facet<ctype<char> >(locale&)", constant(1))
	t.do("locale::name()", func(c *call) { c.newString(c.arg[0]).appendBytes([]byte("C")) })
	t.def("locale::classic()", func(c *call) uint64 {
		return c.static("std::locale::classic()", 8, func(p uint64) { c.setWords(p, c.classicLocale()) })
	})
	t.def("locale::id::_M_id()", func(c *call) uint64 { return c.word(c.arg[0]) - 1 })
	t.def(accessors("ctype<char>"), func(c *call) uint64 { return c.ctype() })
	defCollate(t)
	defTimePut(t)

	for _, name := range []string{"toupper", "tolower"} {
		t.def("ctype<char>::do_"+name+"(char)", func(c *call) uint64 { return c.system.C(name, uint64(byte(c.arg[1]))) })
		t.def("ctype<char>::do_"+name+"(char*, char*)", func(c *call) uint64 {
			for p := c.arg[1]; p < c.arg[2]; p++ {
				c.store(p, 1, c.system.C(name, c.load(p, 1)))
			}
			return c.arg[2]
		})
	}
	t.def(in("ctype<char>", "do_widen(char); do_narrow(char, char)"), func(c *call) uint64 { return c.arg[1] })
	for signature, destination := range map[string]int{"do_widen(char*, char*, char*)": 3, "do_narrow(char*, char*, char, char*)": 4} {
		t.def(in("ctype<char>", signature), func(c *call) uint64 {
			c.move(c.arg[destination], c.arg[1], c.arg[2]-c.arg[1])
			return c.arg[2]
		})
	}
}

func defCollate(t table) {
	between := func(c *call, first int) []byte { return c.read(c.arg[first], c.arg[first+1]-c.arg[first]) }
	t.def(accessors(collate), func(c *call) uint64 { return c.facet(collate) })
	t.def(in(collate, "compare(char*, char*, char*, char*); do_compare(char*, char*, char*, char*)"), func(c *call) uint64 {
		return fromInt(bytes.Compare(between(c, 1), between(c, 3)))
	})
	t.do(in(collate, "transform(char*, char*); do_transform(char*, char*)"), func(c *call) {
		c.newString(c.arg[0]).appendBytes(bytes.Clone(between(c, 2)))
	})
}

// defTimePut defines a facet whose functions take an iterator, which is a streambuf and whether it
// has failed, and return another. The time is their sixth word.
func defTimePut(t table) {
	put := func(c *call, format []byte) uint64 {
		const mostForEachByte = 64
		room := mostForEachByte*length(format) + 1
		text := c.memory.Alloc(room+length(format)+1, 16, "std::put_time")
		c.write(text+room, append(format, 0))
		n := c.system.C("strftime", text, room, text+room, c.arg[5])
		failed := c.arg[2]&1 != 0 || !(streambuf{c.Runtime, c.arg[1]}).putAll(bytes.Clone(c.read(text, n)))
		c.memory.Free(text)
		c.high = truth(failed)
		return c.arg[1]
	}
	t.def(accessors(timePut), func(c *call) uint64 { return c.facet(timePut) })
	t.def(in(timePut, "put(ostreambuf_iterator, ios_base&, char, tm*, char*, char*)"), func(c *call) uint64 {
		return put(c, bytes.Clone(c.read(c.arg[6], c.arg[7]-c.arg[6])))
	})
	// The modifiers E and O change nothing in the C locale.
	t.def(in(timePut, timePutVirtuals), func(c *call) uint64 { return put(c, []byte{'%', byte(c.arg[6])}) })
}
