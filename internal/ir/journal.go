package ir

import "slices"

// A Journal changes a module and remembers how to change it back.
//
// Take a [Mark] before some edits. Rollback then drops them as if they had never been made, and
// Since gives them as a [Change] that Revert takes back, as new edits, at any later time when the
// module is again in the state that they left it in.
type Journal struct {
	module  *Module
	undo    []Edit // the inverse of each edit since the last Commit
	version uint64
	watch   *Footprint
}

// A Mark is a point in a journal. It is valid until the next Commit.
type Mark int

// A Change is a run of edits, held as the inverse of each, oldest first.
type Change []Edit

// NewJournal takes charge of a module.
func NewJournal(m *Module) *Journal { return &Journal{module: m} }

// Module returns the module, which is another one after a [ReplaceModule].
func (j *Journal) Module() *Module { return j.module }

// Version changes with every edit, and with every undo.
func (j *Journal) Version() uint64 { return j.version }

// Apply makes one edit.
func (j *Journal) Apply(e Edit) {
	j.version++
	j.undo = append(j.undo, e.apply(j))
}

// Mark returns the present point.
func (j *Journal) Mark() Mark { return Mark(len(j.undo)) }

// Since returns the edits made since a mark.
func (j *Journal) Since(m Mark) Change { return slices.Clone(j.undo[m:]) }

// Commit returns the edits made since the last Commit, and forgets them.
func (j *Journal) Commit() Change {
	change := j.undo
	j.undo = nil
	return slices.Clip(change)
}

// Rollback undoes and forgets the edits made since a mark.
func (j *Journal) Rollback(m Mark) {
	for _, e := range slices.Backward(j.undo[m:]) {
		j.version++
		e.apply(j)
	}
	j.undo = slices.Delete(j.undo, int(m), len(j.undo))
}

// Revert takes a change back by making new edits. Reverting those in turn makes the change again.
func (j *Journal) Revert(c Change) {
	for _, e := range slices.Backward(c) {
		j.Apply(e)
	}
}

// Peek calls look with the module as it was before the changes, which are given newest first, and
// then brings the present back. The footprint says where the two differ.
func (j *Journal) Peek(look func(m *Module, changed *Footprint), changes ...Change) {
	defer j.Rollback(j.Mark())
	changed := &Footprint{}
	j.watch = changed
	for _, c := range changes {
		j.Revert(c)
	}
	j.watch = nil
	look(j.module, changed)
}

// A Footprint is the parts of a module that some edits touched.
type Footprint struct {
	Symbols []GlobalValue
	Nodes   []*Node
	Top     bool // types, target, comdats, attribute groups or named metadata
	All     bool // the text of any part may differ

	seenSymbols map[GlobalValue]bool
	seenNodes   map[*Node]bool
}

func appendOnce[T comparable](list []T, seen *map[T]bool, item T) []T {
	if (*seen)[item] {
		return list
	}
	if *seen == nil {
		*seen = map[T]bool{}
	}
	(*seen)[item] = true
	return append(list, item)
}

func (j *Journal) touched(f *Func) {
	if f != nil {
		j.touchedSymbol(f)
	}
}

func (j *Journal) touchedInstr(in *Instr, edges bool) {
	if f := in.Func(); f != nil {
		f.touch(edges && in.IsTerminator())
		j.touchedSymbol(f)
	}
}

func (j *Journal) touchedSymbol(g GlobalValue) {
	if w := j.watch; w != nil {
		w.Symbols = appendOnce(w.Symbols, &w.seenSymbols, g)
	}
}

func (j *Journal) touchedNode(n *Node) {
	if w := j.watch; w != nil {
		w.Nodes = appendOnce(w.Nodes, &w.seenNodes, n)
	}
}

func (j *Journal) touchedTop() {
	if j.watch != nil {
		j.watch.Top = true
	}
}

func (j *Journal) touchedAll() {
	if j.watch != nil {
		j.watch.All = true
	}
}
