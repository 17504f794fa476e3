package checked

import (
	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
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
