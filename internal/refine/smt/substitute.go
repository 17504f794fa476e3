package smt

import "fmt"

// rebuild returns the term that has t's operation and other arguments.
func (b *Builder) rebuild(t *Term, args []*Term) *Term {
	switch t.op {
	case opApply:
		return b.Apply(*t.fn, args...)
	case opAnd:
		if t.low == 1 {
			return b.Given(args[0], args[1])
		}
	case opNot:
		return b.Not(args[0])
	case opIte:
		return b.Ite(args[0], args[1], args[2])
	case opExtract:
		return b.Extract(args[0], t.low, t.width)
	case opSExt:
		return b.SExt(args[0], t.width)
	case opSum:
		l := linear{constant: t.value}
		for i, arg := range args {
			l = l.plus(t.coefficients[i], arg)
		}
		return b.sum(t.width, l)
	}
	result := args[0]
	for _, arg := range args[1:] {
		result = binaryBuilders[t.op](b, result, arg)
	}
	return result
}

var binaryBuilders = [...]func(b *Builder, x, y *Term) *Term{
	opAnd: (*Builder).And, opOr: (*Builder).Or, opXor: (*Builder).Xor,
	opEq: (*Builder).Eq, opUlt: (*Builder).Ult, opSlt: (*Builder).Slt,
	opProduct: (*Builder).Mul, opUDiv: (*Builder).UDiv, opURem: (*Builder).URem, opSDiv: (*Builder).SDiv, opSRem: (*Builder).SRem,
	opShl: (*Builder).Shl, opLShr: (*Builder).LShr, opAShr: (*Builder).AShr, opConcat: (*Builder).Concat,
}

// A Rewriter replaces parts of terms, and treats a part in the same way wherever it meets it.
type Rewriter struct {
	b    *Builder
	done map[*Term]*Term
	// whole may give the replacement of a term before its arguments are looked at.
	whole func(t *Term) *Term
	// applied may give the replacement of an application, from its new arguments.
	applied func(t *Term, args []*Term) *Term
}

// Rewrite returns t with the replacements made.
func (r *Rewriter) Rewrite(t *Term) *Term {
	if r.done[t] == nil {
		r.b.Spend()
		result := r.rewrite(t)
		r.done[t] = result
	}
	return r.done[t]
}

func (r *Rewriter) rewrite(t *Term) *Term {
	if replacement := r.whole(t); replacement != nil {
		return replacement
	}
	args := make([]*Term, len(t.args))
	changed := false
	for i, arg := range t.args {
		args[i] = r.Rewrite(arg)
		changed = changed || args[i] != arg
	}
	switch {
	case t.op == opApply && r.applied != nil:
		return r.applied(t, args)
	case changed:
		return r.b.rebuild(t, args)
	}
	return t
}

// Substitute returns t with some of its parts replaced.
func (b *Builder) Substitute(t *Term, replacements map[*Term]*Term) *Term {
	r := Rewriter{b: b, done: map[*Term]*Term{}, whole: func(t *Term) *Term { return replacements[t] }}
	return r.Rewrite(t)
}

// Abstraction returns a rewriter that turns wide products and quotients into functions about which
// nothing is known. What cannot hold of the result cannot hold of the original, and is far quicker to decide.
func (b *Builder) Abstraction() *Rewriter {
	r := &Rewriter{b: b, done: map[*Term]*Term{}}
	r.whole = func(t *Term) *Term {
		if !isCostly(t) {
			return nil
		}
		args := make([]*Term, len(t.args))
		for i, arg := range t.args {
			args[i] = r.Rewrite(arg)
		}
		return b.Apply(Func{Name: fmt.Sprint("operation ", t.op), Width: t.width}, args...)
	}
	return r
}

// RenameUndef returns a rewriter that asks once for a replacement of each variable marked undef.
func (b *Builder) RenameUndef(replace func(variable *Term) *Term) *Rewriter {
	return &Rewriter{b: b, done: map[*Term]*Term{}, whole: func(t *Term) *Term {
		switch {
		case !t.undef:
			return t
		case t.op == opVar:
			return replace(t)
		}
		return nil
	}}
}

// Mentions reports whether any of some variables is in t.
func Mentions(t *Term, variables []*Term) bool { return dependents(t, variables)[t] }
