package checked

import (
	"irlab/internal/engine"
	"irlab/internal/engine/libstdcxx"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// standIn is the body of a function that is only declared, when the program has Options.StandIns.
func standIn(m *Machine, l *link, args []reg) {
	m.checkNoUndef(l, args)
	var values []engine.Value
	for _, param := range l.sig.Params {
		n := 0
		for _, part := range param.Parts {
			n += lower.Words(part.Type)
		}
		values = append(values, m.value(param.Type, args[:n]))
		args = args[n:]
	}
	callee, _ := l.symbol.IR.(*ir.Func)
	if callee == nil {
		panic(engine.Faultf(engine.UnknownSymbol, "the C library does not have %s", l.symbol.Name))
	}
	results := m.appendWords(nil, m.OnStandIn(callee, values, l.sig.Result))
	m.checkReturn(l, results)
	m.deliver(l.site, results)
}

// Throw ends a call of OnStandIn with a C++ exception, an object of zeros. Its type is that of the
// type_info at an address, or int if that is 0. The target must have pointers of 64 bits.
func (m *Machine) Throw(typeInfo uint64) {
	const objectSize = 64
	runtime := m.lib.Cxx()
	if typeInfo == 0 {
		typeInfo = runtime.Global("_ZTIi")
	}
	object := libstdcxx.Lookup("__cxa_allocate_exception").Call(runtime, []softfloat.Bits{{Lo: objectSize}})
	clear(m.host().Write(object.Lo, objectSize))
	libstdcxx.Lookup("__cxa_throw").Call(runtime, []softfloat.Bits{object, {Lo: typeInfo}, {}})
}
