// Package verify finds what is wrong with a module, all at once, and explains it.
//
// An error is something that LLVM's reader or verifier refuses. A warning is about code that LLVM
// takes but that is probably a mistake, or about debug info that LLVM would drop as invalid.
package verify

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/base/parallel"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// Severity tells errors from warnings.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
)

// String returns "error" or "warning".
func (s Severity) String() string { return [...]string{"error", "warning"}[s] }

// A Code names a kind of finding. Codes appear in JSON reports, so they never change.
type Code string

// The codes of errors.
const (
	Terminator  Code = "terminator"
	EmptyBlock  Code = "empty-block"
	EntryBranch Code = "entry-branch"
	Undefined   Code = "undefined"
	Dominance   Code = "dominance"
	Phi         Code = "phi"
	Numbering   Code = "numbering"
	Operands    Code = "operands"
	Exceptions  Code = "exceptions"
	TailCall    Code = "musttail"
	Attribute   Code = "attribute"
	Intrinsic   Code = "intrinsic"
	Linkage     Code = "linkage"
	Initializer Code = "initializer"
	Metadata    Code = "metadata"
	Layout      Code = "layout"
)

// The codes of warnings. Attribute and Metadata also have warnings.
const (
	DebugInfo       Code = "debug-info"
	GEPZero         Code = "gep-zero"
	VarargFloat     Code = "vararg-float"
	VAEnd           Code = "va-end"
	VAListSize      Code = "va-list-size"
	CallMismatch    Code = "call-mismatch"
	AllocaInLoop    Code = "alloca-in-loop"
	AfterTerminator Code = "after-terminator"
)

// A Finding is one error or warning. Func, Block and Instr say where it is, as far as they apply.
type Finding struct {
	Severity Severity
	Code     Code
	Func     *ir.Func
	Block    *ir.Block
	Instr    *ir.Instr
	Err      *diag.Error
	// Tolerated marks an error that does not keep irlab from running or changing the module. Mostly it
	// breaks a rule that LLVM gained after version 10, or uses a name that a later one may have.
	Tolerated bool
}

// String returns the severity and the whole message.
func (f Finding) String() string { return f.Severity.String() + ": " + f.Err.Error() }

// A checker collects the findings about one function, or about the rest of a module.
type checker struct {
	module   *ir.Module // nil for a function that is in none
	layout   *ir.Layout
	fn       *ir.Func
	findings []Finding
	caches
}

// caches hold answers that do not depend on the function, so that one goroutine can keep them.
type caches struct {
	traits          map[*ir.Type]typeTraits
	subprograms     map[*ir.Node]*ir.Node // of a scope
	outermost       map[*ir.Node]*ir.Node // the location that another is inlined at, at last
	goodAttrs       map[attrKey]bool
	goodAttachments map[ir.Attachment]bool
	knownAliases    map[*ir.Global]bool
}

func (c *checker) begin(m *ir.Module, f *ir.Func) {
	c.module = m
	c.fn = f
	c.findings = nil
	if m != nil {
		c.layout = m.Layout()
	} else {
		c.layout = ir.NewModule().Layout()
	}
}

func remember[K comparable, V any](cache *map[K]V, k K, v V) V {
	if *cache == nil {
		*cache = map[K]V{}
	}
	(*cache)[k] = v
	return v
}

func (c *checker) report(f Finding) *reported {
	f.Func = c.fn
	if f.Instr != nil {
		f.Block = f.Instr.Block()
	}
	c.findings = append(c.findings, f)
	return (*reported)(f.Err)
}

// reportIn reports a problem with an instruction, unless it is nil.
func (c *checker) reportIn(in *ir.Instr, p *problem) {
	if p != nil {
		c.report(Finding{Code: p.code, Instr: in, Err: locate(p.explain(), in, p.operand), Tolerated: p.tolerated})
	}
}

// reportAt reports a problem with a global, a function or the module, unless it is nil.
func (c *checker) reportAt(pos diag.Pos, p *problem) {
	if p != nil {
		p.err.Pos = pos
		c.report(Finding{Code: p.code, Err: p.explain(), Tolerated: p.tolerated})
	}
}

// reported is the text of a finding that has been recorded, and that may still get notes and a cure.
type reported diag.Error

func (r *reported) WithHint(format string, args ...any) { r.Hint = fmt.Sprintf(format, args...) }

func (r *reported) Suggest(sigil, name string, candidates iter.Seq[string]) {
	r.Hint = (*diag.Error)(r).Suggest(sigil, name, candidates).Hint
}

// errorAt reports an error about a global, a function or the module.
func (c *checker) errorAt(pos diag.Pos, code Code, format string, args ...any) *reported {
	return c.report(Finding{Code: code, Err: say(pos, format, args...)})
}

// errorIn reports an error about an instruction, and about one of its operands unless that is -1.
func (c *checker) errorIn(in *ir.Instr, operand int, code Code, format string, args ...any) *reported {
	return c.report(Finding{Code: code, Instr: in, Err: locate(say(diag.Pos{}, format, args...), in, operand)})
}

func (c *checker) warnIn(in *ir.Instr, operand int, code Code, format string, args ...any) *reported {
	return c.report(Finding{Severity: Warning, Code: code, Instr: in, Err: locate(say(diag.Pos{}, format, args...), in, operand)})
}

func (c *checker) warnAt(pos diag.Pos, code Code, format string, args ...any) *reported {
	return c.report(Finding{Severity: Warning, Code: code, Err: say(pos, format, args...)})
}

// Module returns the findings about a module, in the order of its text.
func Module(m *ir.Module) []Finding {
	var whole checker
	whole.begin(m, nil)
	whole.dataLayout()
	whole.globalNumbering()
	for g := range m.Globals() {
		whole.global(g)
	}
	findings := whole.findings
	funcs := slices.Collect(m.Funcs())
	found := make([][]Finding, len(funcs))
	parallel.Each(len(funcs), parallel.Workers(len(funcs) > 32), func(c *checker, i int) bool {
		c.begin(m, funcs[i])
		c.function()
		found[i] = c.findings
		return true
	})
	whole.begin(m, nil)
	whole.moduleMetadata(funcs)
	return slices.Concat(findings, slices.Concat(found...), whole.findings)
}

// Func returns the findings about one function.
func Func(f *ir.Func) []Finding {
	var c checker
	c.begin(f.Module(), f)
	c.function()
	return c.findings
}

// Check returns the errors of a module as one, or nil. It leaves out those that are tolerated.
func Check(m *ir.Module) error { return join(Module(m), isFatal) }

// CheckFunc is like Check, for one function.
func CheckFunc(f *ir.Func) error { return join(Func(f), isFatal) }

// Strict is like Check, but counts tolerated errors and invalid debug info too. It is the standard that passes must keep.
func Strict(m *ir.Module) error {
	return join(Module(m), func(f Finding) bool { return f.Severity == Error || f.Code == DebugInfo })
}

func isFatal(f Finding) bool { return f.Severity == Error && !f.Tolerated }

// explained is how many findings get a costly explanation in a function, or are joined in an error.
const explained = 20

func join(findings []Finding, counts func(Finding) bool) error {
	var errs []error
	for _, f := range findings {
		if counts(f) {
			errs = append(errs, f.Err)
		}
	}
	if more := len(errs) - explained; more > 0 {
		errs = append(errs[:explained], fmt.Errorf("and %d more", more))
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

// Instr applies the rules about one instruction's operands and types. The instruction need not be
// in a block; f is the function that it is for. operand is the one at fault, or -1.
func Instr(in *ir.Instr, f *ir.Func) (operand int, err *diag.Error) {
	var c checker
	c.begin(f.Module(), f)
	problem := c.rules(in)
	if problem != nil && !problem.tolerated {
		return problem.operand, locate(problem.err, in, problem.operand)
	}
	return -1, nil
}

// Attr applies the rules about one attribute by itself. t is the type of the function, parameter or result that it is for.
func Attr(a ir.Attr, use asm.AttrUse, t *ir.Type, m *ir.Module) *diag.Error {
	var c checker
	c.begin(m, nil)
	problem := c.attr(a, use, t)
	if problem == nil {
		return nil
	}
	return problem.err
}
