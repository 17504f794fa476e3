package scalar

import (
	"cmp"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// Reassociation follows Briggs and Cooper, "Effective partial redundancy elimination" (1994). Each
// value has a rank, which is higher the later it becomes known: constants first, then arguments, then
// what each block brings. A tree of additions is flattened into its terms and rebuilt lowest rank first.
// Constants then meet and fold, what is invariant in a loop forms a subtree that licm can hoist, and
// sums of the same terms look alike to gvn.

const (
	countTrees     = "Reassociate_Trees"
	countCancelled = "Reassociate_Cancelled"
	countAddresses = "Reassociate_Addresses"

	mostTerms = 64
)

// Reassociate is the pass reassociate.
var Reassociate = &pass.Pass{
	Name:     "reassociate",
	Summary:  "reorder sums, products and bitwise operations so that constants and invariants come together",
	Counters: []string{countTrees, countCancelled, countAddresses},
	Idle:     "every chain of three terms or more is in order already",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			r := newRanking(c.CFG(f))
			for _, b := range c.CFG(f).ReversePostOrder() {
				for in := range b.Instrs() {
					if t := r.treeAt(in); t != nil && t.isOutOfOrder() {
						r.rebuild(c, t)
					}
				}
				for in := range b.Instrs() {
					splitIndex(c, c.CFG(f).Loops().Of(b), in)
				}
			}
		}
	},
	Explain: explainTree,
}

// A rank orders values by when they are known. serial settles ties, so that the order is total.
type rank struct{ level, serial int }

type ranking map[ir.Value]rank

func newRanking(cfg *analysis.CFG) ranking {
	r := ranking{}
	for _, p := range cfg.Func.Params() {
		r[p] = rank{1, len(r)}
	}
	for i, b := range cfg.ReversePostOrder() {
		for in := range b.Instrs() {
			// What cannot move has the level of its block. A computation is known as soon as its operands are.
			level := i + 2
			if movable, _ := analysis.Speculatable(in); movable {
				level = 0
				for _, v := range in.Operands() {
					level = max(level, r[v].level)
				}
			}
			r[in] = rank{level, len(r)}
		}
	}
	return r
}

// A term is a leaf of a tree. Only those of a sum are negated.
type term struct {
	value   ir.Value
	negated bool
}

// A tree is instructions of one associative operation, each but the root used only by its parent.
type tree struct {
	root    *ir.Instr
	op      ir.Opcode   // OpAdd for a tree of additions and subtractions
	nodes   []*ir.Instr // each before its operands
	written []term      // from left to right
	terms   []term      // in order of rank, with constants folded and pairs cancelled
}

// family returns the associative operation that an instruction can be a node of, or OpInvalid.
func family(in *ir.Instr) ir.Opcode {
	switch {
	case !in.Type().IsInt(): // floats round after each step, so their order shows
		return ir.OpInvalid
	case in.Op == ir.OpSub:
		return ir.OpAdd
	case in.Op.Info().Commutative:
		return in.Op
	}
	return ir.OpInvalid
}

// isInnerNode reports whether an instruction belongs to its user's tree. It must be in the same block,
// or rebuilding could drag its work into a loop.
func isInnerNode(in *ir.Instr) bool {
	if family(in) == ir.OpInvalid || len(in.Uses()) != 1 {
		return false
	}
	user := in.Uses()[0].User
	return user.Block() == in.Block() && family(user) == family(in)
}

// treeAt returns the tree whose root is an instruction, or nil.
func (r ranking) treeAt(root *ir.Instr) *tree {
	if family(root) == ir.OpInvalid || isInnerNode(root) {
		return nil
	}
	t := &tree{root: root, op: family(root)}
	t.flatten(root, false)
	t.terms = slices.Clone(t.written)
	slices.SortStableFunc(t.terms, func(a, b term) int {
		x, y := r[a.value], r[b.value]
		return cmp.Or(x.level-y.level, x.serial-y.serial)
	})
	t.simplify()
	return t
}

func (t *tree) flatten(node *ir.Instr, negated bool) {
	t.nodes = append(t.nodes, node)
	for i, v := range node.Operands() {
		minus := negated != (node.Op == ir.OpSub && i == 1)
		if inner, ok := v.(*ir.Instr); ok && isInnerNode(inner) && len(t.nodes) < mostTerms {
			t.flatten(inner, minus)
		} else {
			t.written = append(t.written, term{v, minus})
		}
	}
}

// identity returns the constant that changes nothing.
func (t *tree) identity() ir.Value {
	return ir.NewInt(t.root.Type(), map[ir.Opcode]int64{ir.OpMul: 1, ir.OpAnd: -1}[t.op])
}

func (t *tree) combine(left ir.Value, right term) *ir.Instr {
	if right.negated {
		return ir.NewInstr(ir.OpSub, left.Type(), left, right.value)
	}
	if ir.IsConstant(left) { // a constant goes on the right
		return ir.NewInstr(t.op, left.Type(), right.value, left)
	}
	return ir.NewInstr(t.op, left.Type(), left, right.value)
}

// simplify folds the numbers into one, which goes first, and applies x - x = 0, x ^ x = 0 and x & x = x | x = x.
func (t *tree) simplify() {
	number := t.identity()
	var kept []term
	for _, each := range t.terms {
		if c, ok := each.value.(*ir.Const); ok && c.Kind == ir.ConstInt {
			in := t.combine(number, each)
			if folded := fold.Instr(t.root.Func().Module().Layout(), in, in.Operands()); folded != nil {
				number = folded
				continue
			}
		}
		opposite := slices.Index(kept, term{each.value, !each.negated})
		twin := slices.Index(kept, each)
		switch {
		case opposite >= 0:
			kept = slices.Delete(kept, opposite, opposite+1)
		case twin >= 0 && t.op == ir.OpXor:
			kept = slices.Delete(kept, twin, twin+1)
		case twin < 0 || t.op == ir.OpAdd || t.op == ir.OpMul:
			kept = append(kept, each)
		}
	}
	// A sum starts with a term that is not negated, or else with 0.
	first := slices.IndexFunc(kept, func(each term) bool { return !each.negated })
	if first < 0 || !ir.SameValue(number, t.identity()) {
		t.terms = slices.Insert(kept, 0, term{value: number})
		return
	}
	t.terms = slices.Concat(kept[first:first+1], kept[:first], kept[first+1:])
}

// isOutOfOrder reports whether rebuilding would change more than the order of the first two terms.
func (t *tree) isOutOfOrder() bool {
	if len(t.terms) != len(t.written) || len(t.terms) < 3 {
		return len(t.terms) < len(t.written)
	}
	// Walk down from the root. Each node should take the highest term that is left.
	at := t.root
	for _, last := range slices.Backward(t.terms[2:]) {
		rest := at.Operand(0)
		switch {
		case (at.Op == ir.OpSub) != last.negated:
			return true
		case ir.SameValue(at.Operand(1), last.value):
		case ir.SameValue(at.Operand(0), last.value) && !last.negated:
			rest = at.Operand(1)
		default:
			return true
		}
		next, _ := rest.(*ir.Instr)
		if !slices.Contains(t.nodes, next) {
			return true
		}
		at = next
	}
	return false
}

func (t *tree) spell(terms []term) words.Text {
	sign := map[ir.Opcode]string{ir.OpAdd: "+", ir.OpMul: "*", ir.OpAnd: "&", ir.OpOr: "|", ir.OpXor: "^"}[t.op]
	text := words.Say("%s", terms[0].value)
	for _, each := range terms[1:] {
		if each.negated {
			text = words.Say("%s - %s", text, each.value)
		} else {
			text = words.Say("%s %s %s", text, sign, each.value)
		}
	}
	return text
}

func (t *tree) reason() words.Text {
	if len(t.terms) < len(t.written) {
		return words.Say("%s is %s, once its constants are folded and its pairs cancel", t.spell(t.written), t.spell(t.terms))
	}
	return words.Say("%s becomes %s, from left to right, so that what is known earliest is combined first", t.spell(t.written), t.spell(t.terms))
}

// rebuild is one step. The new instructions have no nsw or nuw: a partial sum in the new order may
// overflow where none did before.
func (r ranking) rebuild(c *pass.Context, t *tree) {
	j := c.Journal
	root := t.root
	from := root.Block()
	c.Step(root.Func(), words.Say("reassociate %s", root))
	var made []*ir.Instr
	sum := t.terms[0].value
	for _, each := range t.terms[1:] {
		in := surgery.Like(t.combine(sum, each), root).WithName(surgery.Suffixed(root, "part"))
		j.InsertBefore(in, root)
		made = append(made, in)
		sum = in
	}
	j.ReplaceUses(root, sum)
	for _, node := range t.nodes {
		j.Erase(node)
	}
	if len(made) > 0 {
		j.Rename(made[len(made)-1], root.Name())
		r[sum] = r[root]
	}
	c.Count(countTrees, 1)
	c.Count(countCancelled, len(t.written)-len(t.terms))
	c.Moved(pass.Move{Kind: "reassociate", What: words.Whole(root), From: from, Why: t.reason(), Instrs: append(t.nodes, made...)})
	c.EndStep()
}

func explainTree(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	cfg := c.CFG(in.Func())
	switch {
	case in.Op == ir.OpFAdd || in.Op == ir.OpFSub || in.Op == ir.OpFMul:
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s is left as it is: floats round after each step, so another order may give another result", in)}}
	case family(in) == ir.OpInvalid || !cfg.Reachable(in.Block()):
		return nil
	}
	root := in
	for isInnerNode(root) {
		root = root.Uses()[0].User
	}
	t := newRanking(cfg).treeAt(root)
	if t.isOutOfOrder() {
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s can be reassociated: %s", root, t.reason())}}
	}
	o := pass.Obstacle{Subject: in, Why: words.Say("%s is %s, which is in order of rank already", root, t.spell(t.written))}
	for _, each := range t.written {
		if def, ok := each.value.(*ir.Instr); ok && family(def) == t.op {
			o.Details = append(o.Details, words.Say("%s is not taken apart, since it has other uses or is in another block", def))
		}
	}
	return []pass.Obstacle{o}
}
