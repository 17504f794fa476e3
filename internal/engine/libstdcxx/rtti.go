package libstdcxx

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// This file follows "Itanium C++ ABI", section 2.9, for the layout of type_info objects, and the
// C++ standard's [except.handle] and [expr.dynamic.cast] for the rules.

// The flags of a base in a __vmi_class_type_info. Above them, from bit 8, is its offset.
const (
	baseVirtual = 1
	basePublic  = 2
)

// The qualifiers of what a __pointer_type_info points to.
const (
	pointeeConst      = 1
	pointeeQualifiers = 7 // const, volatile and restrict
	pointeeNoexcept   = 0x40
)

func (r *Runtime) typeName(info uint64) string { return r.text(r.word(info + 8)) }

// readableName returns a type as C++ spells it.
func (r *Runtime) readableName(info uint64) string {
	if name, ok := demangleType(r.typeName(info)); ok {
		return name
	}
	return r.typeName(info)
}

func (r *Runtime) isKind(info uint64, kind string) bool { return r.word(info) == r.vptr(kind) }

// sameType compares types by address. A run has one module, in which each type has one type_info,
// but that of a class of the library may be there as well as here.
func (r *Runtime) sameType(a, b uint64) bool {
	if a == b {
		return true
	}
	name := r.system.CString(r.word(a + 8))
	isOurs := len(name) > 1 && (name[0] == 'S' || string(name[:2]) == "NS")
	return isOurs && string(name) == string(r.system.CString(r.word(b+8)))
}

// A subobject is an object or one of its bases.
type subobject struct {
	info, address uint64
	isPublic      bool // by the path that led here
}

// subobjects lists an object and all its bases. A virtual base comes twice at most: by a public
// path and by a private one. If there is no object, as for a null pointer, the addresses only tell them apart.
func (r *Runtime) subobjects(info, address uint64) []subobject {
	var list []subobject
	var visit func(s subobject)
	visit = func(s subobject) {
		if slices.Contains(list, s) {
			return
		}
		list = append(list, s)
		if r.isKind(s.info, singleBaseInfo) {
			visit(subobject{r.word(s.info + 16), s.address, s.isPublic})
		}
		if !r.isKind(s.info, manyBasesInfo) {
			return
		}
		for i := range r.load(s.info+20, 4) {
			entry := s.info + 24 + 16*i
			flags := r.word(entry + 8)
			offset := uint64(int64(flags) >> 8)
			base := subobject{r.word(entry), s.address + offset, s.isPublic && flags&basePublic != 0}
			if flags&baseVirtual != 0 && address == 0 {
				base.address = base.info
			} else if flags&baseVirtual != 0 {
				// The offset is that of a place in the vtable, which holds the real one.
				base.address = s.address + r.word(r.word(s.address)+offset)
			}
			visit(base)
		}
	}
	visit(subobject{info, address, true})
	return list
}

// publicBase returns the address of an object's base of a given type, if it has just one, and that is public.
func (r *Runtime) publicBase(info, address, wanted uint64) (base uint64, ok bool) {
	found := false
	for _, s := range r.subobjects(info, address) {
		if !r.sameType(s.info, wanted) {
			continue
		}
		if found && s.address != base {
			return 0, false
		}
		found = true
		base = s.address
		ok = ok || s.isPublic
	}
	if address == 0 {
		return 0, ok
	}
	return base, ok
}

// dynamicCast converts a pointer to an object of type from.
func (r *Runtime) dynamicCast(address, from, to uint64) uint64 {
	vptr := r.word(address)
	whole := address + r.word(vptr-16)
	wholeType := r.word(vptr - 8)
	isSource := func(s subobject) bool { return s.isPublic && s.address == address && r.sameType(s.info, from) }
	all := r.subobjects(wholeType, whole)

	// A cast down: to the one object of that type which has the source as a public base.
	var derived []uint64
	for _, s := range all {
		if r.sameType(s.info, to) && !slices.Contains(derived, s.address) && slices.ContainsFunc(r.subobjects(s.info, s.address), isSource) {
			derived = append(derived, s.address)
		}
	}
	if len(derived) == 1 {
		return derived[0]
	}
	// A cast across: by way of the whole object.
	if base, ok := r.publicBase(wholeType, whole, to); ok && slices.ContainsFunc(all, isSource) {
		return base
	}
	return 0
}

// match reports whether a handler for one type takes an object of another. It returns what the
// handler is to see: the address of the right base or, for a pointer, its converted value.
func (r *Runtime) match(handler, thrown, object uint64) (adjusted uint64, ok bool) {
	isNull := func() bool { return r.typeName(thrown) == "Dn" }
	if r.isKind(handler, memberInfo) {
		if isNull() {
			return r.nullMember(handler), true
		}
		return object, r.addsQualifiers(handler, thrown)
	}
	if !r.isKind(handler, pointerInfo) {
		return r.publicBase(thrown, object, handler)
	}
	if !r.isKind(thrown, pointerInfo) {
		return 0, isNull()
	}
	pointer := r.word(object)
	if r.addsQualifiers(handler, thrown) {
		return pointer, true
	}
	if r.load(thrown+16, 4)&^r.load(handler+16, 4)&pointeeQualifiers != 0 {
		return 0, false
	}
	from, to := r.word(thrown+24), r.word(handler+24)
	if r.typeName(to) == "v" {
		return pointer, !r.isKind(from, functionInfo)
	}
	if r.isKind(from, functionInfo) {
		return 0, false
	}
	return r.publicBase(from, pointer, to)
}

// nullMember returns the address of a null pointer to a member: zeros for a function, and -1 for data.
func (r *Runtime) nullMember(info uint64) uint64 {
	if r.isKind(r.word(info+24), functionInfo) {
		return r.static("a null pointer to a member function", 16, func(uint64) {})
	}
	return r.static("a null pointer to a member", 8, func(p uint64) { r.setWords(p, npos) })
}

// addsQualifiers reports whether one type of pointer converts to another by gaining const or
// volatile. Below the first level that is safe only if every level above is const.
func (r *Runtime) addsQualifiers(to, from uint64) bool {
	for constAbove := true; !r.sameType(to, from); {
		bothPointers := r.isKind(to, pointerInfo) && r.isKind(from, pointerInfo)
		bothMembers := r.isKind(to, memberInfo) && r.isKind(from, memberInfo) && r.sameType(r.word(to+32), r.word(from+32))
		if !constAbove || !bothPointers && !bothMembers {
			return false
		}
		has, wants := r.load(from+16, 4), r.load(to+16, 4)
		if has&^wants&pointeeQualifiers != 0 || wants&^has&pointeeNoexcept != 0 {
			return false
		}
		constAbove = wants&pointeeConst != 0
		to, from = r.word(to+24), r.word(from+24)
	}
	return true
}

func defRTTI(t table) {
	t.def("__dynamic_cast", func(c *call) uint64 { return c.dynamicCast(c.arg[0], c.arg[1], c.arg[2]) })
	t.def("__cxa_demangle", func(c *call) uint64 {
		mangled := c.text(c.arg[0])
		buffer := c.arg[1]
		sizeAt := c.arg[2]
		statusAt := c.arg[3]
		name, ok := demangleType(mangled)
		if strings.HasPrefix(mangled, "_Z") {
			name = demangle.Filter(mangled)
			ok = name != mangled
		}
		const invalidName = -2
		if statusAt != 0 {
			c.store(statusAt, 4, truth(!ok)*fromInt(invalidName))
		}
		if !ok {
			return 0
		}
		size := uint64(len(name)) + 1
		if buffer == 0 || c.word(sizeAt) < size {
			buffer = c.system.C("realloc", buffer, size)
			if sizeAt != 0 {
				c.setWords(sizeAt, size)
			}
		}
		c.write(buffer, []byte(name+"\x00"))
		return buffer
	})
}
