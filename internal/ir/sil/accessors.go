package sil

import (
	"slices"
	"strings"

	"irlab/internal/ir"
)

// This file builds the functions that Swift's compiler would have made from the declarations, when
// the SIL refers to one and does not define it.

// defineLater declares a function, and arranges for build to fill it in. With a nil build it stays a declaration.
func (l *lowering) defineLater(name string, t *typ, at token, params []string, build func(b *builder, args []value)) value {
	if f, ok := l.functions[name]; ok {
		if f.typ.signature() != t.signature() {
			at.failf("the declaration makes @%s a $%s, but in the SIL it is a $%s", name, t, f.typ)
		}
		return f
	}
	f := l.declare(name, t, at)
	if build == nil {
		return f
	}
	l.pending = append(l.pending, func() {
		b := l.newBuilder(f, at)
		b.begin("entry", params)
		args := make([]value, len(params))
		for i, param := range b.fn.Params() {
			args[i] = value{param, t.parts[i]}
			b.names[params[i]] = args[i]
			b.describe(params[i], args[i], i+1)
		}
		build(b, args)
	})
	return f
}

// fromBody returns what builds a function from its Swift body, or nil if it has none.
func fromBody(body *cursor) func(*builder, []value) {
	if body == nil {
		return nil
	}
	return func(b *builder, _ []value) { b.lowerSwiftBody(*body) }
}

func (l *lowering) defineSwift(name string, f *function) value {
	return l.defineLater(name, f.typ, f.name, f.params, fromBody(f.body))
}

// member returns a method, an initialiser, or an accessor such as "key.getter".
func (l *lowering) member(n *nominal, name string, at token) (value, bool) {
	if f := n.methods[name]; f != nil {
		return l.defineSwift(n.typ.name+"."+name, f), true
	}
	if name == "__allocating_init" || name == "init" && n.typ.kind == structType {
		needsValues := slices.ContainsFunc(n.stored, func(v *variable) bool { return v.initial == nil && v.typ.kind != optionalType })
		return l.initializer(n, needsValues), true
	}
	property, kind, _ := strings.Cut(name, ".")
	v := n.members[property]
	switch {
	case v == nil || n.typ.kind != classType:
	case kind == "getter":
		return l.getter(v), true
	case kind == "setter":
		return l.setter(v, at), true
	case kind == "materializeForSet":
		return l.materializeForSet(v, at), true
	}
	return value{}, false
}

func (v *variable) accessorName(kind string) string {
	return v.owner.typ.name + "." + v.name.text + "." + kind
}

// initializer makes an instance. Its properties get their initial values, and then a class's init
// runs. With memberwise, a struct takes a value for each property that can be given one.
func (l *lowering) initializer(n *nominal, memberwise bool) value {
	name, given := n.typ.name+".init", map[*variable]int{}
	var params []string
	var types []*typ
	switch {
	case n.typ.kind == classType:
		name = n.typ.name + ".__allocating_init"
		if n.init != nil {
			last := len(n.init.params) - 1 // self
			params = slices.Clone(n.init.params[:last])
			types = slices.Clone(n.init.typ.parts[:last])
		}
	case memberwise:
		name += ".memberwise"
		for _, v := range n.stored {
			if !v.constant || v.initial == nil {
				given[v] = len(params)
				params = append(params, v.name.text)
				types = append(types, v.typ)
			}
		}
	}
	t := functionOf(n.typ, append(types, metatypeOf(n.typ))...)
	return l.defineLater(name, t, n.name, append(params, "self.type"), func(b *builder, args []value) {
		clear(b.names) // an initial value cannot see the parameters
		var members []ir.Value
		var object value
		if n.typ.kind == classType {
			object = b.allocateObject("self", n)
		}
		for _, v := range n.stored {
			b.at = v.name
			initial := zero(v.typ)
			if i, ok := given[v]; ok {
				initial = args[i]
			} else if v.initial != nil {
				initial = b.wholeExpression(*v.initial, v.typ)
			} else if v.typ.kind != optionalType && n.init == nil {
				v.name.failf("%s has no initial value, so %s() cannot be made", v.name.text, n.typ)
			}
			members = append(members, initial.ir)
			if n.typ.kind == classType {
				b.store(initial, b.field(v.name.text, object.ir, v))
			}
		}
		b.at = n.name
		if n.typ.kind == structType {
			object = value{b.aggregate("self", n.layout, members...), n.typ}
		} else if n.init != nil {
			b.call("", l.initBody(n), append(args[:len(params)], object)...)
		}
		b.ret(object)
	})
}

func (l *lowering) initBody(n *nominal) value {
	return l.defineLater(n.typ.name+".init.body", n.init.typ, n.init.name, n.init.params, func(b *builder, args []value) {
		b.unfinished = args[len(args)-1].ir
		b.lowerSwiftBody(*n.init.body)
	})
}

func (l *lowering) getter(v *variable) value {
	at := v.name
	build := func(b *builder, args []value) { b.ret(b.load("value", b.field(v.name.text, args[0].ir, v))) }
	if get := v.accessors["get"]; get != nil {
		at, build = get.name, fromBody(get.body)
	}
	return l.defineLater(v.accessorName("getter"), functionOf(v.typ, v.owner.typ), at, []string{"self"}, build)
}

func (l *lowering) setter(v *variable, use token) value {
	if !v.isSettable() {
		use.failf("%s.%s cannot be set: it is a constant, or has only a getter", v.owner.typ, v.name.text)
	}
	t := functionOf(tupleOf(), v.typ, v.owner.typ)
	if set := v.accessors["set"]; set != nil {
		return l.defineLater(v.accessorName("setter"), t, set.name, []string{set.parameter, "self"}, fromBody(set.body))
	}
	observer := func(kind string) value {
		a := v.accessors[kind]
		return l.defineLater(v.accessorName(kind), t, a.name, []string{a.parameter, "self"}, func(b *builder, args []value) {
			b.observed = v
			if a.body == nil {
				a.name.failf("%s needs a body", kind)
			}
			b.lowerSwiftBody(*a.body)
		})
	}
	return l.defineLater(v.accessorName("setter"), t, v.name, []string{"newValue", "self"}, func(b *builder, args []value) {
		storage := b.field(v.name.text, args[1].ir, v)
		var old value
		if v.accessors["didSet"] != nil {
			old = b.load("oldValue", storage)
		}
		if v.accessors["willSet"] != nil {
			b.call("", observer("willSet"), args...)
		}
		b.store(args[0], storage)
		if old.ir != nil {
			b.call("", observer("didSet"), old, args[1])
		}
		b.ret(void())
	})
}

// materializeForSet returns an address at which the property can be changed, and what to call
// afterwards. Plain storage gives its own address and no callback. Any other property copies its
// value into the caller's buffer, and the callback hands that to the setter.
func (l *lowering) materializeForSet(v *variable, use token) value {
	if !v.isSettable() {
		l.setter(v, use)
	}
	raw := l.types["Builtin.RawPointer"]
	result := tupleOf(raw, optionalOf(raw))
	build := func(b *builder, args []value) {
		address, callback := args[0].ir, ir.Value(ir.Zero(ir.Ptr))
		if len(v.accessors) == 0 {
			address = b.field(v.name.text, args[2].ir, v).ir
		} else {
			b.store(b.call("value", l.getter(v), args[2]), args[0])
			callback = l.callback(v, use).ir
		}
		b.ret(value{b.aggregate("result", result.ir, address, callback), result})
	}
	if v.isComputed() && v.accessors["get"].body == nil { // { get set } does not tell how it is implemented
		build = nil
	}
	t := functionOf(result, raw, addressOf(l.types["Builtin.UnsafeValueBuffer"]), v.owner.typ)
	return l.defineLater(v.accessorName("materializeForSet"), t, v.name, []string{"buffer", "scratch", "self"}, build)
}

func (l *lowering) callback(v *variable, use token) value {
	class := v.owner.typ
	t := functionOf(tupleOf(), l.types["Builtin.RawPointer"], addressOf(l.types["Builtin.UnsafeValueBuffer"]), addressOf(class), metatypeOf(class))
	return l.defineLater(v.accessorName("materializeForSet.callback"), t, v.name, []string{"buffer", "scratch", "self", "type"}, func(b *builder, args []value) {
		b.call("", l.setter(v, use), b.load("value", value{args[0].ir, addressOf(v.typ)}), b.load("object", args[2]))
		b.ret(void())
	})
}
