package libstdcxx

import "fmt"

// A stringObject is a std::string: a pointer to its characters, their number, and then either room
// for 15 of them and a terminator or, if they are on the heap, the capacity.
type stringObject struct {
	*Runtime
	address uint64
}

const (
	stringSize    = 32
	localCapacity = 15
	maxStringSize = 1<<62 - 1
)

func (r *Runtime) stringAt(address uint64) stringObject { return stringObject{r, address} }

// newString constructs an empty string.
func (r *Runtime) newString(address uint64) stringObject {
	s := r.stringAt(address)
	s.setWords(address, s.local())
	s.setSize(0)
	return s
}

func (s stringObject) data() uint64 { return s.word(s.address) }

func (s stringObject) size() uint64 { return s.word(s.address + 8) }

func (s stringObject) local() uint64 { return s.address + 16 }

func (s stringObject) isLocal() bool { return s.data() == s.local() }

func (s stringObject) capacity() uint64 {
	if s.isLocal() {
		return localCapacity
	}
	return s.word(s.local())
}

func (s stringObject) bytes() []byte { return s.read(s.data(), s.size()) }

func (s stringObject) setSize(n uint64) {
	s.setWords(s.address+8, n)
	s.store(s.data()+n, 1, 0)
}

func (s stringObject) dispose() {
	if !s.isLocal() {
		s.release(s.data())
	}
}

// newCharacters allocates room for at least so many characters. Capacity doubles at least, which
// keeps the cost of appending linear.
func (r *Runtime) newCharacters(wanted, old uint64) (data, capacity uint64) {
	if wanted > maxStringSize {
		r.throwStandard("length_error", "basic_string::_M_create")
	}
	capacity = wanted
	if wanted > old {
		capacity = max(wanted, min(2*old, maxStringSize))
	}
	return r.allocate(capacity + 1), capacity
}

// install frees the characters, and takes others that are on the heap.
func (s stringObject) install(data, capacity uint64) {
	s.dispose()
	s.setWords(s.address, data)
	s.setWords(s.local(), capacity)
}

func (s stringObject) reserve(n uint64) {
	if n <= s.capacity() {
		return
	}
	data, capacity := s.newCharacters(n, s.capacity())
	s.move(data, s.data(), s.size()+1)
	s.install(data, capacity)
}

func (s stringObject) shrink() {
	old, size := s.data(), s.size()
	switch {
	case s.isLocal():
	case size <= localCapacity:
		s.move(s.local(), old, size+1)
		s.setWords(s.address, s.local())
		s.release(old)
	case size < s.capacity():
		data, capacity := s.newCharacters(size, size)
		s.move(data, old, size+1)
		s.install(data, capacity)
	}
}

// A source is characters to put in a string: those at an address or, if that is null, copies of one.
type source struct {
	address, size uint64
	repeated      byte
}

func (s stringObject) whole() source { return source{address: s.data(), size: s.size()} }

// part returns up to n characters from a position, which is checked.
func (s stringObject) part(position, n uint64, by string) source {
	s.check(position, by)
	return source{address: s.data() + position, size: min(n, s.size()-position)}
}

func (s stringObject) check(position uint64, by string) {
	if position > s.size() {
		s.throwStandard("out_of_range", fmt.Sprintf("%s: __pos (which is %d) > this->size() (which is %d)", by, position, s.size()))
	}
}

// characters returns the source of n characters at p.
func (r *Runtime) characters(p, n uint64) source {
	if p == 0 && n > 0 {
		r.read(p, 1) // faults
	}
	return source{address: p, size: n}
}

func (r *Runtime) put(dst uint64, from source) {
	if from.address == 0 {
		r.fill(dst, from.size, from.repeated)
	} else {
		r.move(dst, from.address, from.size)
	}
}

// reallocate moves to new memory, in which a gap takes the place of some characters. It calls fill
// while the old characters are still there, and leaves the size as it was.
func (s stringObject) reallocate(position, removed, gap uint64, fill func(gap uint64)) {
	old, size := s.data(), s.size()
	data, capacity := s.newCharacters(size-removed+gap, s.capacity())
	s.move(data, old, position)
	fill(data + position)
	s.move(data+position+gap, old+position+removed, size-position-removed)
	s.install(data, capacity)
}

// replace is the one way in which characters change. The source may lie in the string itself.
func (s stringObject) replace(position, removed uint64, with source) {
	data, size := s.data(), s.size()
	if position > size || removed > size-position {
		s.system.Misuse("the position is outside the string")
	}
	if with.size > maxStringSize-(size-removed) {
		s.throwStandard("length_error", "basic_string::_M_replace")
	}
	newSize := size - removed + with.size
	tail := size - position - removed
	switch {
	case newSize > s.capacity():
		s.reallocate(position, removed, with.size, func(gap uint64) { s.put(gap, with) })
	case with.size > removed && tail > 0 && with.address-data < size:
		// Moving the tail up would disturb the source, so that is copied first.
		spare := s.memory.Alloc(with.size, 16, "std::string::replace")
		s.put(spare, with)
		s.move(data+position+with.size, data+position+removed, tail)
		s.move(data+position, spare, with.size)
		s.memory.Free(spare)
	case with.size > removed:
		s.move(data+position+with.size, data+position+removed, tail)
		s.put(data+position, with)
	default:
		s.put(data+position, with)
		s.move(data+position+with.size, data+position+removed, tail)
	}
	s.setSize(newSize)
}

func (s stringObject) assign(from source) { s.replace(0, s.size(), from) }

func (s stringObject) appendBytes(data []byte) {
	size := s.size()
	s.reserve(size + length(data))
	s.write(s.data()+size, data)
	s.setSize(size + length(data))
}

// construct makes a string with no spare capacity on the heap.
func (s stringObject) construct(from source) {
	if from.size <= localCapacity {
		s.setWords(s.address, s.local())
	} else {
		data, capacity := s.newCharacters(from.size, 0)
		s.setWords(s.address, data, 0, capacity)
	}
	s.put(s.data(), from)
	s.setSize(from.size)
}

// take constructs a string from another, which is left empty.
func (s stringObject) take(other stringObject) {
	wasLocal := other.isLocal()
	s.move(s.address, other.address, stringSize)
	if wasLocal {
		s.setWords(s.address, s.local())
	}
	s.newString(other.address)
}

func (s stringObject) swap(other stringObject) {
	wasLocal, otherWasLocal := s.isLocal(), other.isLocal()
	s.exchange(s.address, other.address, stringSize)
	if otherWasLocal {
		s.setWords(s.address, s.local())
	}
	if wasLocal {
		s.setWords(other.address, other.local())
	}
}

// stringMethod defines members of std::string. The body gets the arguments that follow this.
func (t table) stringMethod(signatures string, run func(s stringObject, arg []uint64) uint64) {
	t.def(in("string", signatures), func(c *call) uint64 { return run(c.stringAt(c.arg[0]), c.arg[1:]) })
}

// stringAction is stringMethod for members that return nothing, or the string itself.
func (t table) stringAction(signatures string, run func(s stringObject, arg []uint64)) {
	t.stringMethod(signatures, func(s stringObject, arg []uint64) uint64 {
		run(s, arg)
		return s.address
	})
}

// defStringStorage defines the private members, which the headers' templates and inline functions call.
func defStringStorage(t table) {
	type arguments = []uint64
	t.do(in("allocator<char>", "allocator(); allocator(allocator<char>&); ~allocator()"), nothing)
	t.do(in("allocator<wchar_t>", "allocator(); allocator(allocator<wchar_t>&); ~allocator()"), nothing)
	t.def("allocator<char>::operator=(allocator<char>&)", this)
	t.stringAction("_Alloc_hider::_Alloc_hider(char*, allocator<char>&); _Alloc_hider::_Alloc_hider(char*, allocator<char>&&); _M_data(char*)",
		func(s stringObject, arg arguments) { s.setWords(s.address, arg[0]) })
	t.stringAction("_M_get_allocator(); _M_init_local_buf()", func(stringObject, arguments) {})
	t.stringMethod("_M_local_data(); _M_use_local_data()", func(s stringObject, _ arguments) uint64 { return s.local() })
	t.stringMethod("_M_is_local()", func(s stringObject, _ arguments) uint64 { return truth(s.isLocal()) })
	t.stringAction("_M_length(size_t)", func(s stringObject, arg arguments) { s.setWords(s.address+8, arg[0]) })
	t.stringAction("_M_set_length(size_t)", func(s stringObject, arg arguments) { s.setSize(arg[0]) })
	t.stringAction("_M_capacity(size_t)", func(s stringObject, arg arguments) { s.setWords(s.local(), arg[0]) })
	t.stringAction("_M_dispose(); ~string()", func(s stringObject, _ arguments) { s.dispose() })
	t.stringAction("_M_destroy(size_t)", func(s stringObject, _ arguments) { s.release(s.data()) })
	t.stringMethod("_M_create(size_t&, size_t)", func(s stringObject, arg arguments) uint64 {
		data, capacity := s.newCharacters(s.word(arg[0]), arg[1])
		s.setWords(arg[0], capacity)
		return data
	})
	t.stringAction("_M_construct(size_t, char)", func(s stringObject, arg arguments) { s.construct(source{size: arg[0], repeated: byte(arg[1])}) })
	t.stringAction("_M_mutate(size_t, size_t, char*, size_t)", func(s stringObject, arg arguments) {
		s.reallocate(arg[0], arg[1], arg[3], func(gap uint64) {
			if arg[2] != 0 {
				s.move(gap, arg[2], arg[3])
			}
		})
	})
	t.stringAction("_M_replace(size_t, size_t, char*, size_t)", func(s stringObject, arg arguments) {
		s.replace(arg[0], arg[1], s.characters(arg[2], arg[3]))
	})
	t.stringAction("_M_replace_cold(char*, size_t, char*, size_t, size_t)", func(s stringObject, arg arguments) {
		s.replace(arg[0]-s.data(), arg[1], s.characters(arg[2], arg[3]))
	})
	t.stringAction("_M_replace_aux(size_t, size_t, size_t, char)", func(s stringObject, arg arguments) {
		s.replace(arg[0], arg[1], source{size: arg[2], repeated: byte(arg[3])})
	})
	t.stringAction("_M_erase(size_t, size_t)", func(s stringObject, arg arguments) { s.replace(arg[0], arg[1], source{}) })
	t.stringMethod("_M_check(size_t, char*)", func(s stringObject, arg arguments) uint64 {
		s.check(arg[0], s.text(arg[1]))
		return arg[0]
	})
	t.stringAction("_M_check_length(size_t, size_t, char*)", func(s stringObject, arg arguments) {
		if maxStringSize-(s.size()-arg[0]) < arg[1] {
			s.throwStandard("length_error", s.text(arg[2]))
		}
	})
	t.stringMethod("_M_limit(size_t, size_t)", func(s stringObject, arg arguments) uint64 { return min(arg[1], s.size()-arg[0]) })
	t.stringMethod("_M_disjunct(char*)", func(s stringObject, arg arguments) uint64 { return truth(arg[0]-s.data() > s.size()) })

	t.do(in("string", "_S_copy(char*, char*, size_t); _S_move(char*, char*, size_t)"), func(c *call) { c.move(c.arg[0], c.arg[1], c.arg[2]) })
	t.do(in("string", "_S_copy_chars(char*, char*, char*); _S_copy_chars(char*, iterator, iterator)"), func(c *call) {
		c.move(c.arg[0], c.arg[1], c.arg[2]-c.arg[1])
	})
	t.do("string::_S_assign(char*, size_t, char)", func(c *call) { c.fill(c.arg[0], c.arg[1], byte(c.arg[2])) })
	t.def("string::_S_compare(size_t, size_t)", func(c *call) uint64 { return compareSizes(c.arg[0], c.arg[1]) })

	// A string_view is a size and a pointer.
	t.def("string::_S_to_string_view(string_view)", func(c *call) uint64 {
		c.high = c.arg[1]
		return c.arg[0]
	})
	t.do("string::__sv_wrapper::__sv_wrapper(string_view)", func(c *call) { c.setWords(c.arg[0], c.arg[1], c.arg[2]) })
	t.def("string::operator string_view()", func(c *call) uint64 {
		c.high = c.stringAt(c.arg[0]).data()
		return c.stringAt(c.arg[0]).size()
	})
}
