package match

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// Pairs says which values of two versions of a function are the same.
type Pairs struct {
	Before, After *Snapshot
	// Forward has, for each value before, its index after, or None. Backward is the reverse.
	Forward, Backward []int

	paired int
}

// mostRounds bounds the search. Each round carries pairs along whole chains of operands and users.
const mostRounds = 4

// Pair matches two snapshots. The surer a kind of evidence, the earlier it is used.
func Pair(before, after *Snapshot) *Pairs {
	p := &Pairs{
		Before: before, After: after,
		Forward:  slices.Repeat([]int{None}, len(before.Values)),
		Backward: slices.Repeat([]int{None}, len(after.Values)),
	}
	p.byKey(func(s *Snapshot, i int) string {
		if v := &s.Values[i]; v.Name != "" {
			return strconv.Itoa(int(v.Kind)) + v.Name
		}
		return ""
	})
	p.byPosition()
	p.byKey(blockOutline)
	for range mostRounds {
		paired := p.paired
		p.byOperands()
		p.byContents()
		p.byUsers()
		if p.paired == paired {
			p.byLikeness()
			p.byEdges()
		}
		if p.paired == paired {
			break
		}
	}
	return p
}

// join pairs two values, if both are free and of one kind.
func (p *Pairs) join(old, now int) {
	if old == None || now == None || p.Forward[old] != None || p.Backward[now] != None {
		return
	}
	if p.Before.Values[old].Kind == p.After.Values[now].Kind {
		p.Forward[old] = now
		p.Backward[now] = old
		p.paired++
	}
}

// free groups the unpaired values of a snapshot by a key, in order. Those whose key is "" are left out.
func free(partners []int, key func(int) string) map[string][]int {
	groups := map[string][]int{}
	for i, partner := range partners {
		if partner != None {
			continue
		}
		if k := key(i); k != "" {
			groups[k] = append(groups[k], i)
		}
	}
	return groups
}

// byKey pairs, in order, the values that have a key equally often in both versions.
func (p *Pairs) byKey(key func(*Snapshot, int) string) {
	after := free(p.Backward, func(i int) string { return key(p.After, i) })
	for k, olds := range free(p.Forward, func(i int) string { return key(p.Before, i) }) {
		if len(olds) != len(after[k]) {
			continue
		}
		for i, old := range olds {
			p.join(old, after[k][i])
		}
	}
}

// byPosition pairs the parameters, if there are as many, and the entry blocks.
func (p *Pairs) byPosition() {
	isBlock := func(v Value) bool { return v.Kind == Block }
	oldEntry := slices.IndexFunc(p.Before.Values, isBlock)
	newEntry := slices.IndexFunc(p.After.Values, isBlock)
	for i := 0; oldEntry == newEntry && i < oldEntry; i++ {
		p.join(i, i)
	}
	p.join(oldEntry, newEntry)
}

// instrsOf returns the instructions of a block.
func (s *Snapshot) instrsOf(block int) []Value {
	end := block + 1
	for end < len(s.Values) && s.Values[end].Kind == Instr {
		end++
	}
	return s.Values[block+1 : end]
}

// blockOutline is what a block does, to whatever values.
func blockOutline(s *Snapshot, i int) string {
	if s.Values[i].Kind != Block {
		return ""
	}
	var outline strings.Builder
	for _, in := range s.instrsOf(i) {
		outline.WriteString(in.shape)
	}
	return outline.String()
}

// computation names what an instruction computes, with its operands as translate gives them. It is
// "" if one of them is not known.
func (v *Value) computation(translate func(int) int) string {
	if v.Kind != Instr {
		return ""
	}
	key := []byte(v.op.String() + " " + v.typ)
	for _, o := range v.operands {
		switch {
		case o.local == None:
			key = append(append(key, ' '), o.text...)
		case translate(o.local) == None:
			return ""
		default:
			key = strconv.AppendInt(append(key, " %"...), int64(translate(o.local)), 10)
		}
	}
	return string(key)
}

// byOperands pairs the instructions that do the same to the same values: first those that have
// stayed in their block, and then any that has no rival. It goes in text order, so that one pair
// leads to the next.
func (p *Pairs) byOperands() {
	forward := func(i int) int { return p.Forward[i] }
	candidates := free(p.Backward, func(i int) string { return p.After.Values[i].computation(func(i int) int { return i }) })
	stays := map[[2]string][]int{}
	for key, nows := range candidates {
		for _, now := range nows {
			place := [2]string{key, strconv.Itoa(p.After.Values[now].Block)}
			stays[place] = append(stays[place], now)
		}
	}
	for _, mayMove := range []bool{false, true} {
		for old := range p.Before.Values {
			v := &p.Before.Values[old]
			if p.Forward[old] != None || v.Kind != Instr {
				continue
			}
			key := v.computation(forward)
			place := [2]string{key, strconv.Itoa(p.Forward[v.Block])}
			for len(stays[place]) > 0 && p.Forward[old] == None {
				p.join(old, stays[place][0])
				stays[place] = stays[place][1:]
			}
			// A terminator moves only when its block is merged into another.
			if mayMove && p.Forward[old] == None && (!v.isTerminator() || p.Forward[v.Block] == None) {
				candidates[key] = slices.DeleteFunc(candidates[key], func(now int) bool { return p.Backward[now] != None })
				if len(candidates[key]) == 1 {
					p.join(old, candidates[key][0])
				}
			}
		}
	}
}

func (v *Value) isTerminator() bool { return (&ir.Instr{Op: v.op}).IsTerminator() }

// byContents pairs each block with the free one that has most of its instructions.
func (p *Pairs) byContents() {
	for old := range p.Before.Values {
		if p.Before.Values[old].Kind != Block || p.Forward[old] != None {
			continue
		}
		votes := map[int]int{}
		best := None
		for i := range p.Before.instrsOf(old) {
			now := p.Forward[old+1+i]
			if now == None || p.Backward[p.After.Values[now].Block] != None {
				continue
			}
			block := p.After.Values[now].Block
			votes[block]++
			if votes[block] > votes[best] {
				best = block
			}
		}
		p.join(old, best)
	}
}

// operandPairs yields the operands that stand in the same place in paired instructions, last user first.
func (p *Pairs) operandPairs(yield func(old, now operand) bool) {
	for user := len(p.Forward) - 1; user >= 0; user-- {
		if p.Forward[user] == None {
			continue
		}
		was := &p.Before.Values[user]
		is := &p.After.Values[p.Forward[user]]
		if was.op != is.op || len(was.operands) != len(is.operands) {
			continue
		}
		for i := range was.operands {
			if !yield(was.operands[i], is.operands[i]) {
				return
			}
		}
	}
}

// byUsers pairs like instructions that have the same user.
func (p *Pairs) byUsers() {
	for old, now := range p.operandPairs {
		if old.local == None || now.local == None {
			continue
		}
		was := &p.Before.Values[old.local]
		is := &p.After.Values[now.local]
		if was.Kind == Instr && was.op == is.op && was.typ == is.typ && p.shareOperand(was, is) {
			p.join(old.local, now.local)
		}
	}
}

// byEdges pairs the blocks that the same branch leads to.
func (p *Pairs) byEdges() {
	for old, now := range p.operandPairs {
		if old.local != None && p.Before.Values[old.local].Kind == Block {
			p.join(old.local, now.local)
		}
	}
}

// shareOperand reports whether two instructions have an operand in common, or may yet prove to have.
func (p *Pairs) shareOperand(was, is *Value) bool {
	for i := range min(len(was.operands), len(is.operands)) {
		old, now := was.operands[i], is.operands[i]
		undecided := old.local != None && now.local != None && p.Forward[old.local] == None && p.Backward[now.local] == None
		if undecided || p.sameOperand(old, now) {
			return true
		}
	}
	return len(was.operands) == 0
}

func (p *Pairs) sameOperand(old, now operand) bool {
	if old.local == None || now.local == None {
		return old == now
	}
	return p.Forward[old.local] == now.local
}

// byLikeness pairs, in order, what is left in each pair of blocks and looks alike but for its operands.
func (p *Pairs) byLikeness() {
	p.byKey(func(s *Snapshot, i int) string {
		v := &s.Values[i]
		if v.Kind != Instr {
			return ""
		}
		block := v.Block
		if s == p.Before {
			block = p.Forward[block]
		}
		switch {
		case block == None:
			return ""
		case v.isTerminator():
			return strconv.Itoa(block) + " ends"
		case v.op == ir.OpCall:
			return strconv.Itoa(block) + " calls " + v.operands[0].text
		case v.op == ir.OpPhi || v.op == ir.OpStore:
			return strconv.Itoa(block) + v.op.String() + v.typ
		}
		return strconv.Itoa(block) + v.shape
	})
}

// Unchanged reports whether a value that was there before is the same after, but for names and its place.
func (p *Pairs) Unchanged(old int) bool {
	if p.Forward[old] == None {
		return false
	}
	was := &p.Before.Values[old]
	is := &p.After.Values[p.Forward[old]]
	return was.shape == is.shape && slices.EqualFunc(was.operands, is.operands, func(a, b operand) bool {
		return a.local == None && b.local == None || p.sameOperand(a, b) // constants are part of the shape
	})
}
