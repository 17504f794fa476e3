package prove

import (
	"context"
	"fmt"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

// This file sets up an encoding: the arguments, and what is true on entry.

func (p *problem) newEncoding(ctx context.Context, m method) *encoding {
	e := &encoding{Builder: smt.NewBuilder(), problem: p, method: m}
	e.Poll = smt.Polling(ctx)
	e.axioms = e.True
	e.assumed = e.True
	e.doubtful = e.False
	e.losesPointer = e.False
	e.domain = &domain{Builder: e.Builder}
	e.evaluator = sem.NewEvaluator[term](e.domain, p.layout)
	null := &object{isSized: true, readOnly: true}
	e.objects = objects{
		all: []*object{null}, byID: map[uint64]*object{0: null}, globals: map[string]*object{}, fixed: map[ir.Value]*object{},
		properties: map[string]map[term]term{}, separated: map[[3]term]bool{}, bounded: map[[3]term]bool{},
	}
	e.memories = memories{
		history: map[change]*memory{}, reads: map[reading]chunk{}, lives: map[*memory]map[term]term{},
		clobbers: map[string]*clobber{}, shared: map[*memory]*memory{},
	}
	e.newRun(Source)
	e.newRun(Target)
	for _, param := range p.funcs[Source].Params() {
		e.arguments = append(e.arguments, e.argument(param))
	}
	return e
}

// argument returns any value that the caller may pass, other than undef.
func (e *encoding) argument(p *ir.Param) value {
	attrs := p.Attrs()
	for _, name := range []string{"inalloca", "preallocated", "swifterror"} {
		if attrs.Has(name) {
			refuse("the attribute %s is not modelled", name)
		}
	}
	return e.lanes(p.Type(), func(i int, scalar *ir.Type) lane {
		name := laneName(p, i)
		l := lane{bits: e.Var(name, e.width(scalar)), poison: e.False}
		if e.mayBeUndefined(p) {
			l.poison = e.Var(name+" is poison", 1)
		}
		if !scalar.IsPtr() {
			return l
		}
		byval, isCopy := attrs.Find("byval")
		block := e.ZExt(e.Var(name+" block", outerWidth), blockWidth)
		switch {
		case isCopy:
			e.checkSize(e.layout.Size(byval.Type))
			o := e.parameterObject(p, object{kind: Stack, size: e.layout.Size(byval.Type), isSized: true, align: e.byvalAlignment(p, byval.Type)})
			block = e.blockNumber(o)
			l.bits = e.bytes(0)
		case attrs.Has("noalias") && p.Type().IsPtr():
			block = e.blockNumber(e.parameterObject(p, object{kind: Exclusive, align: 1}))
		default: // null points to nothing
			e.assume(e.Implies(e.IsNonZero(block), e.IsNonZero(e.addressOf(place{block, l.bits}))))
		}
		if attrs.Has("dereferenceable") || attrs.Has("dereferenceable_or_null") || attrs.Has("sret") {
			e.pinned = append(e.pinned, block)
		}
		l.provenance = e.Concat(e.Uint(provenanceWidth-blockWidth, e.tagOf(p)), block)
		return e.placed(l)
	})
}

func laneName(p *ir.Param, i int) string {
	if sem.NumScalars(p.Type()) == 1 {
		return ir.Ref(p)
	}
	return fmt.Sprintf("%s[%d]", ir.Ref(p), i)
}

func (p *problem) mayBeUndefined(param *ir.Param) bool {
	isMarked := sem.PromiseOf(param.Type(), param.Attrs()).NoUndef || param.Attrs().Has("byval")
	return p.Inputs != DefinedInputs && !isMarked
}

// isUndef returns the condition that a lane of an argument is undef.
func (e *encoding) isUndef(p *ir.Param, i int) term {
	if e.Inputs != UndefInputs || !e.mayBeUndefined(p) {
		return e.False
	}
	return e.Var(laneName(p, i)+" is undef", 1)
}

func (e *encoding) parameterObject(p *ir.Param, o object) *object {
	theirs := e.funcs[Target].Params()[p.Index()]
	o.made = [2]ir.Value{p, theirs}
	if e.escapes(p) || e.escapes(theirs) {
		return e.newObject(o, 1)
	}
	return e.newObject(o, 2)
}

// tagOf returns the mark of the pointers that are based on a parameter, or 0 if no attribute asks about them.
func (p *problem) tagOf(param *ir.Param) uint64 {
	isAskedAbout := slices.ContainsFunc(p.funcs[:], func(f *ir.Func) bool {
		effects := analysis.DeclaredEffects(f.Attrs.Fn)
		own := f.Params()[param.Index()]
		restricts := allowedBy(own.Attrs().Has) != analysis.Reads|analysis.Writes || capturesOf(own) != "" || own.Attrs().Has("nofree")
		return restricts || effects.Args != effects.Other
	})
	if !isAskedAbout {
		return 0
	}
	if param.Index() >= 1<<(provenanceWidth-blockWidth)-2 {
		refuse("it has too many parameters")
	}
	return uint64(param.Index() + 1)
}

// enter returns a frame for the function itself, with its parameters set.
func (r *run) enter() *frame {
	f := r.newFrame(r.f)
	for i, p := range r.f.Params() {
		v := slices.Clone(r.arguments[i])
		for j, l := range v {
			isUndef := r.isUndef(r.funcs[Source].Params()[i], j)
			if isUndef == r.False {
				continue
			}
			undef := lane{bits: r.sharedUndef(fmt.Sprint("argument ", i, j), l.bits.Width()), poison: r.False}
			if l.provenance != nil {
				undef.provenance = r.Uint(provenanceWidth, r.tagOf(p)<<blockWidth)
			}
			v[j] = r.either(isUndef, value{undef}, value{l})[0]
		}
		promise := sem.PromiseOf(p.Type(), p.Attrs())
		if sret, ok := p.Attrs().Find("sret"); ok && sret.Type != nil {
			promise.NoUndef = true
			promise.Dereferenceable = max(promise.Dereferenceable, r.layout.Size(sret.Type))
		}
		f.values[p] = r.hold(promise, p.Type(), v)
		if p.Attrs().Has("writable") && promise.Dereferenceable > 0 || p.Attrs().Has("sret") {
			r.undefinedIf(r.isReadOnly(r.blockOf(f.values[p][0].provenance)), ir.Ref(p)+" is marked writable, but is read-only")
		}
	}
	return f
}

// runWhole runs both versions from entry to end, with their loops unrolled.
func (e *encoding) runWhole() {
	for _, r := range e.runs {
		f := r.enter()
		f.walk(r.f.Entry(), arrival{state: r.state})
		r.returns = f.exits
	}
}
