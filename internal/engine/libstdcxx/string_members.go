package libstdcxx

import (
	"bytes"
	"fmt"
	"math"
)

// The public members of std::string have some 150 overloads. Most are one operation with each way
// of saying which characters to use, so they are made from the table of those ways.

// sourceForms gives, for each list of parameters that stands for some characters, how to read it.
// by names the member, for the message of an exception.
var sourceForms = map[string]func(r *Runtime, arg []uint64, by string) source{
	"string&": func(r *Runtime, arg []uint64, _ string) source { return r.stringAt(arg[0]).whole() },
	"string&, size_t, size_t": func(r *Runtime, arg []uint64, by string) source {
		return r.stringAt(arg[0]).part(arg[1], arg[2], by)
	},
	"char*": func(r *Runtime, arg []uint64, _ string) source {
		return source{address: arg[0], size: length(r.system.CString(arg[0]))}
	},
	"char*, size_t":          countedSource,
	"initializer_list<char>": countedSource,
	"char*, char*":           rangeSource,
	"iterator, iterator":     rangeSource,
	"char":                   func(_ *Runtime, arg []uint64, _ string) source { return source{size: 1, repeated: byte(arg[0])} },
	"size_t, char":           func(_ *Runtime, arg []uint64, _ string) source { return source{size: arg[0], repeated: byte(arg[1])} },
}

func countedSource(r *Runtime, arg []uint64, _ string) source { return r.characters(arg[0], arg[1]) }

func rangeSource(r *Runtime, arg []uint64, _ string) source {
	return r.characters(arg[0], arg[1]-arg[0])
}

func (r *Runtime) bytesOf(from source) []byte {
	if from.address == 0 {
		return bytes.Repeat([]byte{from.repeated}, int(from.size))
	}
	return r.read(from.address, from.size)
}

func compareSizes(a, b uint64) uint64 {
	return fromInt(max(math.MinInt32, min(int64(a-b), math.MaxInt32)))
}

// compare gives the difference of the first characters that differ, as memcmp does, or else that of the sizes.
func (r *Runtime) compare(a, b source) uint64 {
	n := min(a.size, b.size)
	x, y := r.read(a.address, n), r.read(b.address, n)
	for i := range x {
		if x[i] != y[i] {
			return fromInt(int(x[i]) - int(y[i]))
		}
	}
	return compareSizes(a.size, b.size)
}

func defStringMembers(t table) {
	for form, read := range sourceForms {
		defStringOverloads(t, form, read)
	}
	defStringConstructors(t)
	defStringAccess(t)
	defStringSizes(t)
	defStringSearches(t)
}

// defStringOverloads defines each operation for one form of source. The standard has only some of these.
func defStringOverloads(t table, form string, read func(*Runtime, []uint64, string) source) {
	overloads := func(signatures string) string { return fmt.Sprintf(signatures, form) }
	t.stringAction(overloads("string(%[1]s); string(%[1]s, allocator<char>&)"), func(s stringObject, arg []uint64) {
		if form == "char*" && arg[0] == 0 {
			s.throwStandard("logic_error", "basic_string: construction from null is not valid")
		}
		s.construct(read(s.Runtime, arg, "basic_string::basic_string"))
	})
	t.stringAction(overloads("assign(%[1]s); operator=(%[1]s); _M_assign(%[1]s)"), func(s stringObject, arg []uint64) {
		s.assign(read(s.Runtime, arg, "basic_string::assign"))
	})
	t.stringAction(overloads("append(%[1]s); operator+=(%[1]s); push_back(%[1]s); _M_append(%[1]s)"), func(s stringObject, arg []uint64) {
		s.replace(s.size(), 0, read(s.Runtime, arg, "basic_string::append"))
	})
	t.stringAction(overloads("insert(size_t, %s)"), func(s stringObject, arg []uint64) {
		by := "basic_string::replace"
		if form == "size_t, char" {
			by = "basic_string::insert"
		}
		s.check(arg[0], by)
		s.replace(arg[0], 0, read(s.Runtime, arg[1:], "basic_string::insert"))
	})
	t.stringMethod(overloads("insert(iterator, %s)"), func(s stringObject, arg []uint64) uint64 {
		position := arg[0] - s.data()
		s.replace(position, 0, read(s.Runtime, arg[1:], "basic_string::insert"))
		return s.data() + position
	})
	t.stringAction(overloads("replace(size_t, size_t, %s)"), func(s stringObject, arg []uint64) {
		const by = "basic_string::replace"
		s.replace(arg[0], s.part(arg[0], arg[1], by).size, read(s.Runtime, arg[2:], by))
	})
	t.stringAction(overloads("replace(iterator, iterator, %s)"), func(s stringObject, arg []uint64) {
		s.replace(arg[0]-s.data(), arg[1]-arg[0], read(s.Runtime, arg[2:], "basic_string::replace"))
	})
	t.stringMethod(overloads("compare(%s)"), func(s stringObject, arg []uint64) uint64 {
		return s.compare(s.whole(), read(s.Runtime, arg, "basic_string::compare"))
	})
	t.stringMethod(overloads("compare(size_t, size_t, %s)"), func(s stringObject, arg []uint64) uint64 {
		const by = "basic_string::compare"
		return s.compare(s.part(arg[0], arg[1], by), read(s.Runtime, arg[2:], by))
	})
	t.do(overloads("string operator+(%s, string&)"), func(c *call) {
		first := read(c.Runtime, c.arg[1:], "")
		second := c.stringAt(c.arg[2]).whole()
		s := c.newString(c.arg[0])
		s.reserve(first.size + second.size)
		s.assign(first)
		s.replace(first.size, 0, second)
	})
}

func defStringConstructors(t table) {
	t.stringAction("string(); string(allocator<char>&)", func(s stringObject, _ []uint64) { s.newString(s.address) })
	t.stringAction("string(string&&); string(string&&, allocator<char>&)", func(s stringObject, arg []uint64) { s.take(s.stringAt(arg[0])) })
	t.stringAction("string(string&, size_t, allocator<char>&)", func(s stringObject, arg []uint64) {
		s.construct(s.stringAt(arg[0]).part(arg[1], npos, "basic_string::basic_string"))
	})
	t.stringAction("string(string::__sv_wrapper, allocator<char>&)", func(s stringObject, arg []uint64) { s.construct(s.characters(arg[1], arg[0])) })
	t.stringAction("operator=(string&&); assign(string&&)", func(s stringObject, arg []uint64) {
		other := s.stringAt(arg[0])
		if other.isLocal() {
			s.assign(other.whole())
		} else {
			s.swap(other)
		}
		other.setSize(0)
	})
	t.stringAction("swap(string&)", func(s stringObject, arg []uint64) { s.swap(s.stringAt(arg[0])) })
	t.do("string::substr(size_t, size_t)", func(c *call) {
		c.stringAt(c.arg[0]).construct(c.stringAt(c.arg[1]).part(c.arg[2], c.arg[3], "basic_string::substr"))
	})
	t.do("string::get_allocator()", nothing)
}

func defStringAccess(t table) {
	t.stringMethod("data(); c_str(); _M_data(); begin(); cbegin(); front()", func(s stringObject, _ []uint64) uint64 { return s.data() })
	t.stringMethod("end(); cend()", func(s stringObject, _ []uint64) uint64 { return s.data() + s.size() })
	t.stringMethod("back()", func(s stringObject, _ []uint64) uint64 {
		if s.size() == 0 {
			s.system.Misuse("back() of an empty string")
		}
		return s.data() + s.size() - 1
	})
	t.stringMethod("operator[](size_t)", func(s stringObject, arg []uint64) uint64 { return s.data() + arg[0] })
	t.stringMethod("at(size_t)", func(s stringObject, arg []uint64) uint64 {
		if arg[0] >= s.size() {
			s.throwStandard("out_of_range", fmt.Sprintf("basic_string::at: __n (which is %d) >= this->size() (which is %d)", arg[0], s.size()))
		}
		return s.data() + arg[0]
	})
	// A reverse_iterator has a copy constructor, so it is returned in memory.
	t.do(in("string", "rbegin(); crbegin()"), func(c *call) {
		s := c.stringAt(c.arg[1])
		c.setWords(c.arg[0], s.data()+s.size())
	})
	t.do(in("string", "rend(); crend()"), func(c *call) { c.setWords(c.arg[0], c.stringAt(c.arg[1]).data()) })
	t.stringMethod("copy(char*, size_t, size_t)", func(s stringObject, arg []uint64) uint64 {
		part := s.part(arg[2], arg[1], "basic_string::copy")
		s.put(arg[0], part)
		return part.size
	})
}

func defStringSizes(t table) {
	t.stringMethod("size(); length()", func(s stringObject, _ []uint64) uint64 { return s.size() })
	t.stringMethod("empty()", func(s stringObject, _ []uint64) uint64 { return truth(s.size() == 0) })
	t.stringMethod("capacity()", func(s stringObject, _ []uint64) uint64 { return s.capacity() })
	t.stringMethod("max_size()", func(stringObject, []uint64) uint64 { return maxStringSize })
	t.stringAction("reserve(size_t)", func(s stringObject, arg []uint64) { s.reserve(arg[0]) })
	t.stringAction("reserve(); shrink_to_fit()", func(s stringObject, _ []uint64) { s.shrink() })
	t.stringAction("clear()", func(s stringObject, _ []uint64) { s.setSize(0) })
	resize := func(s stringObject, size uint64, c byte) {
		if size <= s.size() {
			s.setSize(size)
		} else {
			s.replace(s.size(), 0, source{size: size - s.size(), repeated: c})
		}
	}
	t.stringAction("resize(size_t)", func(s stringObject, arg []uint64) { resize(s, arg[0], 0) })
	t.stringAction("resize(size_t, char)", func(s stringObject, arg []uint64) { resize(s, arg[0], byte(arg[1])) })
	t.stringAction("pop_back()", func(s stringObject, _ []uint64) { s.replace(s.size()-1, 1, source{}) })
	t.stringAction("erase(size_t, size_t)", func(s stringObject, arg []uint64) {
		s.replace(arg[0], s.part(arg[0], arg[1], "basic_string::erase").size, source{})
	})
	t.stringMethod("erase(iterator)", func(s stringObject, arg []uint64) uint64 {
		s.replace(arg[0]-s.data(), 1, source{})
		return arg[0]
	})
	t.stringMethod("erase(iterator, iterator)", func(s stringObject, arg []uint64) uint64 {
		s.replace(arg[0]-s.data(), arg[1]-arg[0], source{})
		return arg[0]
	})
}

// A search looks in text for what the pattern stands for, starting at a position. It gives an index or npos.
type search func(text, pattern []byte, start uint64) uint64

func find(text, pattern []byte, start uint64) uint64 {
	if start > length(text) {
		return npos
	}
	i := bytes.Index(text[start:], pattern)
	if i < 0 {
		return npos
	}
	return start + uint64(i)
}

func findLast(text, pattern []byte, start uint64) uint64 {
	end := min(min(start, length(text))+length(pattern), length(text))
	return fromInt(bytes.LastIndex(text[:end], pattern))
}

// findMember returns a search for a character that is in a set, or that is not.
func findMember(inside, backwards bool) search {
	return func(text, set []byte, i uint64) uint64 {
		step := uint64(1)
		if backwards {
			step = npos
			i = min(i, length(text)-1)
		}
		for ; i < length(text); i += step {
			if bytes.IndexByte(set, text[i]) >= 0 == inside {
				return i
			}
		}
		return npos
	}
}

func defStringSearches(t table) {
	for name, look := range map[string]search{
		"find": find, "rfind": findLast,
		"find_first_of": findMember(true, false), "find_first_not_of": findMember(false, false),
		"find_last_of": findMember(true, true), "find_last_not_of": findMember(false, true),
	} {
		// Only the characters that the search passes have to be initialised, and checking all of
		// them would make a loop of searches quadratic.
		text := func(s stringObject) []byte { return s.system.Peek(s.data(), s.size()) }
		for _, form := range []string{"string&", "char*", "char"} {
			read := sourceForms[form]
			t.stringMethod(name+"("+form+", size_t)", func(s stringObject, arg []uint64) uint64 {
				return look(text(s), s.bytesOf(read(s.Runtime, arg, "")), arg[1])
			})
		}
		t.stringMethod(name+"(char*, size_t, size_t)", func(s stringObject, arg []uint64) uint64 {
			return look(text(s), s.read(arg[0], arg[2]), arg[1])
		})
	}
}
