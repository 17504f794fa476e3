package prove

import (
	"fmt"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

// A lane is one integer, float or pointer. The bits of a pointer are its address.
type lane struct {
	bits, poison term
	provenance   term // of a pointer; otherwise nil
}

// A value is the lanes of a value of any type, in the order of [sem.Scalars].
//
// A value that depends on undef stands for a set: its terms have variables that are marked, and
// each use of the value gets new ones in their place.
type value []lane

// Limits on a value.
const (
	mostLanes = 512
	mostBits  = 1024
)

// scalars returns the types of the lanes of t, if values of that type are modelled.
func (e *encoding) scalars(t *ir.Type) []*ir.Type {
	if !isModelled(t) || sem.NumScalars(t) > mostLanes {
		refuse("values of type %s are not modelled", t)
	}
	return sem.Scalars(t)
}

func isModelled(t *ir.Type) bool {
	switch t.Kind {
	case ir.VectorKind, ir.ArrayKind:
		return !t.Scalable && t.Len <= mostLanes && isModelled(t.Elem)
	case ir.StructKind:
		return !t.Opaque && !slices.ContainsFunc(t.Fields, func(field *ir.Type) bool { return !isModelled(field) })
	}
	return t == ir.Void || t == ir.Ptr || t.IsInt() && t.Bits <= mostBits || t.IsFloat() && t != ir.PPCFP128
}

func (e *encoding) width(scalar *ir.Type) int { return int(e.layout.Bits(scalar)) }

// lanes makes a value of type t. Each pointer in it points to nothing, unless made says otherwise.
func (e *encoding) lanes(t *ir.Type, made func(i int, scalar *ir.Type) lane) value {
	var v value
	for i, scalar := range e.scalars(t) {
		l := made(i, scalar)
		if scalar.IsPtr() && l.provenance == nil {
			l.provenance = e.Uint(provenanceWidth, 0)
		}
		v = append(v, l)
	}
	return v
}

func (l lane) mapped(f func(term) term) lane {
	result := lane{bits: f(l.bits), poison: f(l.poison)}
	if l.provenance != nil {
		result.provenance = f(l.provenance)
	}
	return result
}

func (l lane) hasUndef() bool {
	return l.bits.HasUndef() || l.poison.HasUndef() || l.provenance != nil && l.provenance.HasUndef()
}

func (v value) hasUndef() bool { return slices.ContainsFunc(v, lane.hasUndef) }

// either returns x if a condition holds, and otherwise y.
func (e *encoding) either(c term, x, y value) value {
	result := make(value, len(x))
	for i := range x {
		result[i] = lane{bits: e.Ite(c, x[i].bits, y[i].bits), poison: e.Ite(c, x[i].poison, y[i].poison)}
		if x[i].provenance != nil {
			result[i].provenance = e.Ite(c, x[i].provenance, y[i].provenance)
		}
	}
	return result
}

// choices are the variables for what LLVM leaves open in one run.
type choices struct {
	chosen []choice
	made   map[string]int // how many choices have had each key
	stored map[term]bool  // the undef variables that are in memory already
	picks  []pick
}

// A choice is a variable that is named for what is chosen and why, and not for where in the
// function. So the two versions give the same name to the same choice, even if code has moved.
type choice struct {
	variable term
	key      string
	number   int  // among those with that key
	usual    term // what the source picks if the target makes no such choice
	frozen   bool // it was made once, by an instruction
	at       *ir.Instr
	recalled bool // it was made before the loop header at which the run began
}

// A pick is a choice that the checked engine can be told to make.
type pick struct {
	when, bits term
	operand    term // that depends on undef, if that is what is picked
	at         *ir.Instr
	kind       sem.Choice
}

func (r *run) choose(key string, width int, undef bool) *choice {
	key = fmt.Sprint(key, ":", width, undef)
	name := fmt.Sprint(key, "#", r.made[key])
	if r.ownChoices && r.side == Source {
		name = "source " + name
	}
	c := choice{key: key, number: r.made[key], usual: r.Uint(width, 0), at: r.at}
	c.variable = r.Var(name, width)
	if undef {
		c.variable = r.Undef(name, width)
	}
	r.made[key]++
	r.chosen = append(r.chosen, c)
	return &r.chosen[len(r.chosen)-1]
}

// undef returns a value of which every use may see any bits.
func (r *run) undef(width int) term { return r.choose("undef", width, true).variable }

// rename gives v new variables in place of its undef ones.
func (r *run) rename(v value, role string, replace func(key string, old term) term) value {
	if !v.hasUndef() {
		return v
	}
	for _, l := range v {
		role += fmt.Sprint(" ", l.bits.ID())
	}
	n := 0
	rewriter := r.RenameUndef(func(old term) term {
		n++
		return replace(fmt.Sprint(role, ".", n), old)
	})
	result := make(value, len(v))
	for i, l := range v {
		result[i] = l.mapped(rewriter.Rewrite)
	}
	return result
}

// use returns what one use of v sees.
func (r *run) use(v value, role string) value {
	return r.rename(v, role, func(key string, old term) term { return r.choose(key, old.Width(), true).variable })
}

// settle returns one member of the set that v stands for.
func (r *run) settle(v value, role string) value {
	return r.rename(v, role, func(key string, old term) term {
		c := r.choose(key, old.Width(), false)
		c.frozen = role == "freeze"
		return c.variable
	})
}

// varies returns one member of the set that v stands for, and the condition that there is another.
func (r *run) varies(v value) (member value, varies term) {
	member = r.settle(v, "one")
	other := r.rename(v, "other", func(key string, old term) term {
		c := r.choose(key, old.Width(), false)
		c.usual = r.Int(old.Width(), -1)
		return c.variable
	})
	varies = r.False
	for i := range v {
		varies = r.Any(varies, r.Ne(member[i].bits, other[i].bits), r.Ne(member[i].poison, other[i].poison))
		if v[i].provenance != nil {
			varies = r.Or(varies, r.And(r.Not(member[i].poison), r.Ne(member[i].provenance, other[i].provenance)))
		}
	}
	return member, varies
}

// withoutUndef makes it undefined behaviour for v to depend on undef.
func (r *run) withoutUndef(v value, what string) value {
	member, varies := r.varies(v)
	r.undefinedIf(varies, what+" is undef")
	return member
}

// decisive returns a scalar that must be neither poison nor undef, such as an address or a branch's condition.
func (r *run) decisive(v value, what string) lane {
	l := r.withoutUndef(v, what)[0]
	r.undefinedIf(l.poison, what+" is poison")
	return l
}

// constant returns the value of a constant or of the address of a global.
func (r *run) constant(v ir.Value) value { return r.constantFrom(v, 0) }

// constantFrom returns the part of a constant that begins at one of its lanes.
func (r *run) constantFrom(v ir.Value, firstLane int) value {
	if g, ok := v.(ir.GlobalValue); ok {
		return value{r.pointerTo(r.global(g))}
	}
	c, ok := v.(*ir.Const)
	if !ok {
		refuse("values of type %s are not modelled", v.Type())
	}
	switch c.Kind {
	case ir.ConstInt, ir.ConstFloat:
		return r.lanes(c.Typ, func(_ int, scalar *ir.Type) lane {
			return lane{bits: r.Const(scalar.Bits, sem.FromConst(c).Big()), poison: r.False}
		})
	case ir.ConstNull, ir.ConstZero, ir.ConstPoison:
		return r.lanes(c.Typ, func(_ int, scalar *ir.Type) lane {
			return lane{bits: r.Uint(r.width(scalar), 0), poison: r.Bool(c.Kind == ir.ConstPoison)}
		})
	case ir.ConstUndef:
		// Every use renames the variable, so one for each lane is enough.
		return r.lanes(c.Typ, func(i int, scalar *ir.Type) lane {
			return lane{bits: r.sharedUndef(fmt.Sprint("constant ", firstLane+i), r.width(scalar)), poison: r.False}
		})
	case ir.ConstAggregate, ir.ConstString, ir.ConstSplat:
		r.scalars(c.Typ)
		var all value
		for i := range c.Typ.Count() {
			all = append(all, r.constantFrom(c.Member(i), firstLane+len(all))...)
		}
		return all
	case ir.ConstExpr:
		if op, operands := sem.Of(c.Expr); op != nil {
			return r.compute(op, each(operands, r.constant))
		}
	}
	refuse("the constant of type %s is of a kind that is not modelled", c.Typ)
	return nil
}

// sharedUndef is like undef, but gives the same variable each time that it is given the same key.
func (r *run) sharedUndef(key string, width int) term {
	full := fmt.Sprint(key, ":", width, true)
	if r.made[full] == 0 {
		r.stored[r.choose(key, width, true).variable] = true
	}
	at := slices.IndexFunc(r.chosen, func(c choice) bool { return c.key == full })
	return r.chosen[at].variable
}

func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// branchwise applies f to each of the terms among which an if-then-else chooses.
func branchwise(b *smt.Builder, t term, done map[term]term, f func(term) term) term {
	if done[t] != nil {
		return done[t]
	}
	c, x, y := t.Branches()
	var result term
	if c == nil {
		result = f(t)
	} else {
		result = b.Ite(c, branchwise(b, x, done, f), branchwise(b, y, done, f))
	}
	done[t] = result
	return result
}
