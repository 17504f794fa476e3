package libstdcxx

// There is one locale, "C", and of its facets only ctype<char>, which the headers of the streams use.

// classicLocale returns what every std::locale points to.
func (r *Runtime) classicLocale() uint64 { return r.static("the C locale", 1, func(uint64) {}) }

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
	t.def("ctype<char>& use_facet<ctype<char> >(locale&); ctype<char>* __try_use_facet<ctype<char> >(locale&)", func(c *call) uint64 { return c.ctype() })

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
