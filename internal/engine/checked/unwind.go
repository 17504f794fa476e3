package checked

import (
	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/libstdcxx"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// An exception unwinds in two phases, as in "Itanium C++ ABI: Exception Handling". WillCatch looks
// for a handler and changes nothing. Then the library panics, and land ends calls as far as the next landing pad.

var _ libc.Unwinder = (*host)(nil)

// landing returns which exceptions the call at which a frame stands would stop, or nil.
func (f *frame) landing() *lower.Landing {
	if call := f.op().Call; call != nil {
		return call.Landing
	}
	return nil
}

// selector returns the number of the first clause that takes an exception, or 0.
func (m *Machine) selector(landing *lower.Landing, e *libstdcxx.Exception) int32 {
	for _, clause := range landing.Clauses {
		types := make([]uint64, len(clause.Types))
		for i, info := range clause.Types {
			if info != nil {
				types[i] = m.address(info)
			}
		}
		if clause.IsFilter && e.Breaks(types) || !clause.IsFilter && e.IsCaughtBy(types[0]) {
			return clause.Selector
		}
	}
	return 0
}

func (h *host) WillCatch(e *libstdcxx.Exception) bool {
	m := (*Machine)(h)
	for f := m.frame; f != nil; f = f.parent {
		if landing := f.landing(); landing != nil && m.selector(landing, e) != 0 {
			return true
		}
	}
	if m.hasUnknownCaller {
		m.thrownFrom = m.Stack()
	}
	return m.hasUnknownCaller
}

// runCatching is run, for a frame that has just been entered from Go. It returns the exception that
// leaves that frame, if one does.
func (m *Machine) runCatching() *libstdcxx.Exception {
	calling, nesting := m.calling, m.nesting
	args, libraryArgs := len(m.args), len(m.libraryArgs)
	for {
		e := m.lib.Catch(m.run)
		if e == nil {
			return nil
		}
		// The panic has skipped the ends of the library calls that it came through.
		m.calling = calling
		m.nesting = nesting
		m.doing = ""
		m.args = m.args[:args]
		m.libraryArgs = m.libraryArgs[:libraryArgs]
		if !m.land(e) {
			return e
		}
	}
}

// land ends calls until one stops the exception, and reports false if it first ends one that Go has made.
func (m *Machine) land(e *libstdcxx.Exception) bool {
	for {
		f := m.frame
		if in := f.instr(); in != nil && in.IsCall() && promisesNoUnwind(in) {
			m.stopOrWarn(engine.Faultf(engine.BadCall, "an exception leaves a call that is marked nounwind"))
		}
		if landing := f.landing(); landing != nil {
			selector := m.selector(landing, e)
			if selector != 0 || landing.Cleanup {
				f.register(landing.Threw)[0].define(1)
				f.register(landing.Exception)[0].define(e.Pointer)
				f.register(landing.Selector)[0].define(uint64(uint32(selector)))
				for !f.op().Code.IsTerminator() {
					f.pc = f.pc.next()
				}
				return true
			}
		}
		if f.fn.IR != nil && f.fn.IR.Attrs.Fn.Has("nounwind") {
			m.stopOrWarn(engine.Faultf(engine.BadCall, "an exception leaves %s, which is marked nounwind", ir.Ref(f.fn.IR)))
		}
		fromGo := f.link.site == nil
		m.pop()
		if fromGo {
			return false
		}
	}
}

func promisesNoUnwind(call *ir.Instr) bool { return call.CallAttrs().Fn.Has("nounwind") }

// asCallee runs a function that is not a whole program. Its real caller might catch what it throws,
// so an exception runs its cleanups, and is then the way in which the run ends.
func (m *Machine) asCallee(call func()) {
	m.hasUnknownCaller = true
	e := m.lib.Catch(call)
	m.hasUnknownCaller = false
	if e != nil {
		panic(&engine.Fault{Kind: engine.Thrown, Message: "the function throws " + e.String(), Stack: m.thrownFrom})
	}
}
