package analysis

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// stackFacts says which allocas a call of llvm.stackrestore may take away, and whether a
// longjmp may come back into the function.
type stackFacts struct {
	dynamic   []*ir.Instr
	isDynamic map[*ir.Instr]bool
	setjmp    *ir.Instr
}

func (p *Pointers) stackFacts() *stackFacts {
	if p.stack != nil {
		return p.stack
	}
	p.stack = &stackFacts{isDynamic: map[*ir.Instr]bool{}}
	var dynamic []*ir.Instr
	saved := false
	restored := false
	for in := range p.Func.Instrs() {
		saved = saved || in.CallsIntrinsic("llvm.stacksave")
		restored = restored || in.CallsIntrinsic("llvm.stackrestore")
		if p.stack.setjmp == nil && ReturnsTwice(in) {
			p.stack.setjmp = in
		}
		if in.Op == ir.OpAlloca && (saved || in.Block() != p.Func.Entry()) {
			dynamic = append(dynamic, in)
		}
	}
	if restored {
		p.stack.dynamic = dynamic
		for _, in := range dynamic {
			p.stack.isDynamic[in] = true
		}
	}
	return p.stack
}

// whyDead says why an alloca may not be alive at the end of a block, or nothing if it is.
func (p *Pointers) whyDead(alloca *ir.Instr, at *ir.Block) words.Text {
	if p.stackFacts().isDynamic[alloca] {
		return words.Say("llvm.stackrestore may have released %s", alloca)
	}
	alive, known := p.alive[alloca]
	if !known {
		alive = p.findAlive(alloca)
		p.alive[alloca] = alive
	}
	if alive != nil && !alive[at] {
		return words.Say("%s may be outside its lifetime markers in %s", alloca, at)
	}
	return words.Text{}
}

// findAlive returns the blocks at whose end an alloca is alive on every path, or nil if it has no
// lifetime markers. It visits no more of the function than the alloca's scope.
func (p *Pointers) findAlive(alloca *ir.Instr) map[*ir.Block]bool {
	// A block's last marker decides for that block.
	last := map[*ir.Block]*ir.Instr{}
	for _, each := range p.Derived(alloca) {
		for _, u := range each.Uses() {
			if in := u.User; IsLifetimeMarker(in) && (last[in.Block()] == nil || last[in.Block()].Before(in)) {
				last[in.Block()] = in
			}
		}
	}
	if len(last) == 0 {
		return nil
	}
	// Spread forward from each start, as far as the next marker.
	alive := map[*ir.Block]bool{}
	var scope []*ir.Block
	for b, marker := range last {
		if marker.CallsIntrinsic("llvm.lifetime.start") {
			alive[b] = true
			scope = append(scope, b)
		}
	}
	for i := 0; i < len(scope); i++ {
		for s := range scope[i].Succs() {
			if last[s] == nil && !alive[s] {
				alive[s] = true
				scope = append(scope, s)
			}
		}
	}
	// So far that is "on some path". Take away what can also be entered from outside.
	dead := slices.DeleteFunc(scope, func(b *ir.Block) bool {
		return last[b] != nil || !slices.ContainsFunc(b.Preds(), func(pred *ir.Block) bool { return !alive[pred] })
	})
	for ; len(dead) > 0; dead = dead[1:] {
		if b := dead[0]; alive[b] && last[b] == nil {
			delete(alive, b)
			dead = slices.AppendSeq(dead, b.Succs())
		}
	}
	return alive
}

// mayFree reports whether in may free memory, or tell another thread that it can.
func mayFree(in *ir.Instr) bool {
	if !in.IsCall() {
		return isOrdered(in)
	}
	e := CallEffects(in)
	return (e.Args|e.Other)&Writes != 0 && (!CallHas(in, "nofree") || !CallHas(in, "nosync") && intrinsicOf(in) == nil)
}

// freedBefore returns an instruction that may free the caller's memory before the end of a block, or nil.
func (p *Pointers) freedBefore(at *ir.Block) *ir.Instr {
	if attrs := p.Func.Attrs.Fn; p.freed != nil || attrs.Has("nofree") && attrs.Has("nosync") {
		return p.freed[at]
	}
	p.freed = map[*ir.Block]*ir.Instr{}
	var todo []*ir.Block
	for in := range p.Func.Instrs() {
		if b := in.Block(); p.freed[b] == nil && mayFree(in) {
			p.freed[b] = in
			todo = append(todo, b)
		}
	}
	for ; len(todo) > 0; todo = todo[1:] {
		for s := range todo[0].Succs() {
			if p.freed[s] == nil {
				p.freed[s] = p.freed[todo[0]]
				todo = append(todo, s)
			}
		}
	}
	return p.freed[at]
}
