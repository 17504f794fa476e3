package star

import (
	"errors"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/verify"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// An editor turns a script's edits of one function into moves.
type editor struct {
	*surgery.Editor
	c        *pass.Context
	counters []string

	touched   []*ir.Instr // by the edits since the last move
	inserted  bool        // the builder has made something since then
	lastEdit  diag.Pos
	gathering bool // inside together
	movesLeft int
}

// A script may make so many moves for each instruction, and some more. Past that it is going round in circles.
const (
	movesPerInstruction = 50
	spareMoves          = 1000
)

func newEditor(c *pass.Context, f *ir.Func, counters []string) *editor {
	e := &editor{Editor: surgery.New(c.Journal, f), c: c, counters: counters, movesLeft: spareMoves}
	for range f.Instrs() {
		e.movesLeft += movesPerInstruction
	}
	return e
}

// pending reports whether the function may be in a state that does not verify.
func (e *editor) pending() bool { return e.gathering || e.inserted }

// edit returns the editor, for a call that is about to change the function.
func (c call) edit() *editor {
	e := c.passOnly()
	e.lastEdit = c.here()
	e.movesLeft--
	if e.movesLeft < 0 {
		panic(refusal{errorf("the script was stopped here, after more than %d edits for each instruction", movesPerInstruction).
			WithHint("look for two rewrites that undo each other, or one that matches its own result")})
	}
	return e
}

// moved ends a move, unless it is a part of a larger one. The function must verify again.
func (it *interpreter) moved(m pass.Move, why string) starlark.Value {
	e := it.editor
	if e.gathering {
		e.touched = append(e.touched, m.Instrs...)
		return starlark.None
	}
	if err := verify.CheckFunc(e.Func); err != nil {
		panic(refusal{invalid(e.Func, err, e.lastEdit)})
	}
	m.Instrs = slices.Concat(m.Instrs, e.touched)
	m.Why = words.Say("%s", why)
	if why == "" {
		m.Why = words.Say("line %d of %s asks for it", e.lastEdit.Line(), it.script.src.Name)
	}
	e.touched = nil
	e.inserted = false
	e.c.Moved(m)
	return starlark.None
}

func invalid(f *ir.Func, cause error, at diag.Pos) error {
	err := errorf("after this edit %s does not verify", f)
	err.Pos = at
	err.Notes = []string{cause.Error()}
	if located, ok := errors.AsType[*diag.Error](cause); ok {
		err.Notes = append([]string{located.Message}, located.Notes...)
	}
	return err.WithHint("if later edits would mend it, make them all in one function, and call together(function, why)")
}

// finishInsertions makes a move of new instructions that no other edit has followed.
func (it *interpreter) finishInsertions() {
	if e := it.editor; e.inserted && !e.gathering {
		it.moved(pass.Move{Kind: "insert", What: words.Whole(e.touched[0])}, "")
	}
}

// made notes a new instruction, which becomes part of the next move.
func (e *editor) made(in, model *ir.Instr) {
	surgery.Like(in, model)
	e.touched = append(e.touched, in)
	e.inserted = true
	e.c.Count(countInserted, 1)
}

func moveBefore(c call, in *ir.Instr) starlark.Value {
	var place arg[*ir.Instr]
	var why string
	c.unpack("instruction", &place, "why?", &why)
	if place.v == in || place.v == in.Next() {
		return starlark.None
	}
	e := c.edit()
	from := in.Block()
	e.Move(in, place.v.Block(), place.v)
	if from != in.Block() {
		// What was promised about the old place may not hold in the new one.
		props := surgery.Speculated(in)
		e.SetProps(in, func(p *ir.Props) { *p = props })
	}
	e.c.Count(countMoved, 1)
	return c.moved(pass.Move{Kind: "move", What: words.Whole(in), From: from, To: in.Block(), Instrs: []*ir.Instr{in}}, why)
}

func cloneBefore(c call, in *ir.Instr) starlark.Value {
	var place arg[*ir.Instr]
	c.unpack("instruction", &place)
	e := c.edit()
	clone := in.Clone(slices.Clone(in.Operands())...).WithName(in.Name())
	clone.Props = surgery.Speculated(in)
	e.InsertBefore(clone, place.v)
	e.made(clone, in)
	return wrap(c.interpreter, clone)
}

// replacement reads the value that is to stand for old, and the reason.
func (c call) replacement(old ir.Value) (ir.Value, string) {
	var v arg[ir.Value]
	var why string
	c.unpack("value", &v, "why?", &why)
	if v.v.Type() != old.Type() {
		refuse("%s: %s has the type %s, and %s has %s", c.name, old, old.Type(), v.v, v.v.Type())
	}
	if v.v == old {
		refuse("%s: %s cannot stand for itself", c.name, old)
	}
	return v.v, why
}

func replaceAllUsesWith(c call, old ir.Value) starlark.Value {
	v, why := c.replacement(old)
	local, isLocal := old.(ir.Local)
	if !isLocal {
		refuse("replaceAllUsesWith: %s is not an instruction or an argument; change each use with setOperand", old)
	}
	if len(local.Uses()) == 0 {
		return starlark.None
	}
	e := c.edit()
	m := pass.Move{Kind: "replace", What: words.Say("the uses of %s by %s", old, v)}
	if in, ok := old.(*ir.Instr); ok {
		m.Instrs = append(m.Instrs, in)
	}
	for _, use := range ir.SortedUses(local) {
		m.Instrs = append(m.Instrs, use.User)
	}
	e.ReplaceUses(local, v)
	e.c.Count(countReplaced, 1)
	return c.moved(m, why)
}

func replaceWith(c call, in *ir.Instr) starlark.Value {
	v, why := c.replacement(in)
	e := c.edit()
	e.Replace(in, v)
	e.c.Count(countReplaced, 1)
	return c.moved(pass.Move{Kind: "replace", What: words.Whole(in), Instrs: []*ir.Instr{in}}, why)
}

func eraseFromParent(c call, in *ir.Instr) starlark.Value {
	var why string
	c.unpack("why?", &why)
	for _, use := range ir.SortedUses(in) {
		if use.User != in {
			panic(refusal{errorf("%s is still used by `%s`", in, words.Whole(use.User)).
				WithHint("give its users another value first, or use replaceWith")})
		}
	}
	e := c.edit()
	if in.Type() == ir.Void {
		e.Erase(in)
	} else {
		e.Replace(in, ir.Poison(in.Type())) // for the debug records that name it
	}
	e.c.Count(countErased, 1)
	return c.moved(pass.Move{Kind: "erase", What: words.Whole(in), Instrs: []*ir.Instr{in}}, why)
}

// changed ends the move that has changed one instruction in place.
func (c call) changed(in *ir.Instr, why string) starlark.Value {
	return c.moved(pass.Move{Kind: "change", What: words.Whole(in), Instrs: []*ir.Instr{in}}, why)
}

func setOperand(c call, in *ir.Instr) starlark.Value {
	var i int
	var v arg[ir.Value]
	var why string
	c.unpack("index", &i, "value", &v, "why?", &why)
	index, ok := operandIndex(in, i)
	if !ok {
		refuse("setOperand: `%s` has no operand %d", words.Whole(in), i)
	}
	if old := in.Operand(index); old.Type() != v.v.Type() {
		refuse("setOperand: %s has the type %s, and %s has %s", old, old.Type(), v.v, v.v.Type())
	}
	c.edit().SetOperand(in, index, v.v)
	return c.changed(in, why)
}

func setFlags(c call, in *ir.Instr) starlark.Value {
	var given *starlark.List
	var why string
	c.unpack("flags", &given, "why?", &why)
	flags := in.Flags
	for _, f := range ir.FlagWords {
		flags &^= f.Flag
	}
	for word := range given.Elements() {
		i := slices.IndexFunc(ir.FlagWords, func(f ir.FlagWord) bool { return starlark.Value(starlark.String(f.Word)) == word })
		if i < 0 || !in.Op.Info().Flags.Has(ir.FlagWords[i].Flag) {
			refuse("setFlags: %s cannot have the flag %s", in.Op, word)
		}
		flags |= ir.FlagWords[i].Flag
	}
	if flags == in.Flags {
		return starlark.None
	}
	c.edit().SetProps(in, func(p *ir.Props) { p.Flags = flags })
	return c.changed(in, why)
}

// addIncoming makes no move of its own, since a phi does not verify until it has all its entries.
func addIncoming(c call, phi *ir.Instr) starlark.Value {
	var v arg[ir.Value]
	var from arg[*ir.Block]
	c.unpack("value", &v, "block", &from)
	if phi.Op != ir.OpPhi {
		refuse("addIncoming: %s is not a phi", phi)
	}
	e := c.edit()
	e.AppendOperands(phi, v.v, from.v)
	e.touched = append(e.touched, phi)
	e.inserted = true
	return starlark.None
}

func foldBranch(c call, branch *ir.Instr) starlark.Value {
	var to arg[*ir.Block]
	var why string
	c.unpack("block", &to, "why?", &why)
	if branch.Op != ir.OpBr && branch.Op != ir.OpSwitch || !slices.Contains(slices.Collect(branch.Succs()), to.v) {
		refuse("foldBranch: `%s` is not a br or switch that can go to %s", words.Whole(branch), to.v)
	}
	b := branch.Block()
	c.edit().Jump(b, to.v)
	return c.moved(pass.Move{Kind: "fold", What: words.Whole(branch), Instrs: []*ir.Instr{branch, b.Terminator()}}, why)
}

func splitPredecessors(c call, b *ir.Block) starlark.Value {
	var given *starlark.List
	var why string
	c.unpack("predecessors", &given, "why?", &why)
	preds := unpackAll[*ir.Block](c, given)
	for _, pred := range preds {
		if !slices.Contains(c.cfg().Preds(b), pred) {
			refuse("splitPredecessors: %s does not branch to %s", pred, b)
		}
	}
	return c.split(b, preds, "split", why)
}

// split sends the edges from preds to b through a new block. It gives None where that cannot be done.
func (c call) split(b *ir.Block, preds []*ir.Block, role, why string) starlark.Value {
	cannotRedirect := func(pred *ir.Block) bool { return !surgery.CanRedirect(pred) }
	if len(preds) == 0 || b.FirstNonPhi().IsPad() || slices.ContainsFunc(preds, cannotRedirect) {
		return starlark.None
	}
	e := c.edit()
	e.Sort(preds)
	between := e.SplitEdges(b, slices.Compact(preds), surgery.Name(b, role), b)
	c.moved(pass.Move{Kind: "split", What: words.Say("the edges from %s to %s", preds, b), To: between, Instrs: []*ir.Instr{between.Terminator()}}, why)
	return wrap(c.interpreter, between)
}

func insertPreheader(c call, l *analysis.Loop) starlark.Value {
	why := "the loop needs one block that runs just before it"
	c.unpack("why?", &why)
	if l.Preheader() != nil {
		return wrap(c.interpreter, l.Preheader())
	}
	return c.split(l.Header, slices.Clone(l.Entries()), "preheader", why)
}

func mergeIntoPredecessor(c call, b *ir.Block) starlark.Value {
	var why string
	c.unpack("why?", &why)
	pred, edges := surgery.SoleEdge(b)
	if edges != 1 || pred == b || surgery.Goto(pred) != b || surgery.Pinned(c.function.Module())[b] {
		return starlark.False
	}
	c.edit().Merge(pred, b)
	c.moved(pass.Move{Kind: "merge", What: words.Say("block %s", b), From: b, To: pred}, why)
	return starlark.True
}

func removeUnreachableBlocks(c call, f *ir.Func) starlark.Value {
	why := "no path from the entry leads there"
	c.unpack("why?", &why)
	dead := surgery.Unreachable(c.function)
	if f != c.function || len(dead) == 0 {
		return starlark.False
	}
	deleted := c.edit().Delete(dead, surgery.Pinned(f.Module()))
	if len(deleted) > 0 {
		c.moved(pass.Move{Kind: "delete block", What: words.Say("%s", deleted)}, why)
	}
	return starlark.Bool(len(deleted) > 0)
}

// together calls a function whose edits make one move, so that only their end result must verify.
func together(c call) starlark.Value {
	var body starlark.Callable
	var why string
	c.unpack("function", &body, "why?", &why)
	e := c.edit()
	at := e.lastEdit
	version := c.function.Version()
	outer := e.gathering

	e.gathering = true
	result, err := starlark.Call(c.thread, body, nil, nil)
	if err != nil {
		panic(refusal{err})
	}
	e.gathering = outer
	if c.function.Version() == version {
		return result
	}
	e.lastEdit = at
	m := pass.Move{Kind: "rewrite", What: words.Say("the graph")}
	if len(e.touched) > 0 {
		m.What = words.Whole(e.touched[len(e.touched)-1])
	}
	c.moved(m, why)
	return result
}

// passOnly returns the editor, for a call that makes no edit itself.
func (c call) passOnly() *editor {
	if c.editor == nil {
		refuse("%s is for passes; an analysis only looks", c.name)
	}
	return c.editor
}

func step(c call) starlark.Value {
	var title string
	c.unpack("title", &title)
	e := c.passOnly()
	if e.gathering {
		refuse("step: one move cannot span two steps")
	}
	c.finishInsertions()
	e.c.Step(e.Func, words.Say("%s", title))
	return starlark.None
}

func stays(c call) starlark.Value {
	var in arg[*ir.Instr]
	var why string
	c.unpack("instruction", &in, "why", &why)
	c.passOnly().c.Blocked(pass.Obstacle{Subject: in.v, Why: words.Say("%s stays: %s", in.v, why)})
	return starlark.None
}

func count(c call) starlark.Value {
	var name string
	n := 1
	c.unpack("counter", &name, "n?", &n)
	e := c.passOnly()
	if !slices.Contains(e.counters, name) || strings.HasPrefix(name, "Star_") {
		refuse(`count: write the counter's name in the call itself, as in count("Hoisted"); names that begin Star_ are irlab's`)
	}
	e.c.Count(name, n)
	return starlark.None
}
