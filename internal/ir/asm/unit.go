package asm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
)

// A key is the name of a type or global; numbered tells %0 from %"0".
type key struct {
	name     string
	numbered bool
}

func (t token) key() key {
	if t.number >= 0 {
		return key{strconv.Itoa(t.number), true}
	}
	return key{t.text, false}
}

// A unit is one text, and what its top-level names stand for. Names that it does not define are
// looked up in the module that it is typed into, if there is one.
type unit struct {
	src   *diag.Source
	base  *ir.Module // nil for a whole file
	scope Scope      // nil for a whole file

	types       map[key]*ir.Type
	abbreviated map[*ir.Type]int // the length of each type that has a name and is not a struct
	symbols     map[key]ir.GlobalValue
	groups      map[int]*ir.AttrGroup
	nodes       nodeTable
	freshFrom   int // nodes of base from this number on were made for this text; 0 if none were
	unread      map[ir.GlobalValue]bool
	assumed     map[ir.GlobalValue]token // uses that gave an unread global its address space
	layout      *ir.Layout
	dataLayout  string // as the text gives it

	mu          sync.Mutex // guards the rest
	undefined   func() *diag.Error
	undefinedAt int
	emptyGroups map[int]*ir.AttrGroup
	implied     map[string]*ir.Func // intrinsics that are called but not declared
	addresses   []blockAddress
	irregular   map[*ir.Func]map[int]ir.Local // the numbers as written, where they skip or repeat
}

// A nodeTable finds nodes by number, quickly if the numbers are about as many as the nodes.
type nodeTable struct {
	dense  []*ir.Node
	sparse map[int]*ir.Node
}

func (t *nodeTable) get(id int) *ir.Node {
	if id < len(t.dense) {
		return t.dense[id]
	}
	return t.sparse[id]
}

func (t *nodeTable) set(id int, n *ir.Node) {
	if id < len(t.dense) {
		t.dense[id] = n
		return
	}
	if t.sparse == nil {
		t.sparse = map[int]*ir.Node{}
	}
	t.sparse[id] = n
}

// lacks notes a name that nothing defines. The first is reported only if the text has no other
// mistake, since a missing bracket or a cut can hide a definition.
func (u *unit) lacks(t token, explain func() *diag.Error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.undefined == nil || t.start < u.undefinedAt {
		u.undefined, u.undefinedAt = explain, t.start
	}
}

func (u *unit) baseSymbol(t token) ir.GlobalValue {
	switch {
	case u.base == nil:
		return nil
	case t.number >= 0:
		return u.base.LookupNumber(t.number)
	}
	return u.base.Lookup(t.text)
}

// findSymbol returns the global that a token names, or nil.
func (u *unit) findSymbol(t token) ir.GlobalValue {
	if g := u.symbols[t.key()]; g != nil {
		return g
	}
	return u.baseSymbol(t)
}

// symbol returns the global that a token names. want may be nil; sig is the type of the call if
// the global is a callee.
func (p *parser) symbol(t token, want, sig *ir.Type) ir.GlobalValue {
	g := p.findSymbol(t)
	if g == nil {
		g = p.missingSymbol(t, want, sig)
	}
	if want != nil && g.Type() != want {
		if !want.IsPtr() || !p.unread[g] || p.assumed[g].kind == tGlobal {
			panic(p.wrongType(t, g.Type(), want))
		}
		g.Link().AddrSpace, p.assumed[g] = want.AddrSpace, t
	}
	return g
}

func (p *parser) missingSymbol(t token, want, sig *ir.Type) ir.GlobalValue {
	if p.scope != nil && t.number < 0 {
		g, err := p.scope.Undeclared(t.text, sig, p.pos(t))
		if err != nil {
			panic(refusal{diag.Locate(err, p.pos(t), t.end-t.start)})
		}
		return g
	}
	if sig != nil && intrinsic.Exists(t.text) {
		return p.impliedIntrinsic(t, sig)
	}
	p.lacks(t, func() *diag.Error {
		if sig != nil && strings.HasPrefix(t.text, "llvm.") {
			return p.errorAt(t, "LLVM has no intrinsic %s", p.spelling(t)).Suggest("@", intrinsic.Stem(t.text), intrinsic.Names())
		}
		e := p.errorAt(t, "%s is used but never defined or declared", p.spelling(t))
		if sig != nil {
			e.Hint = fmt.Sprintf("if it is defined elsewhere, add: %s", shorten(Header(ir.NewFunc(t.text, sig))))
		}
		return e.Suggest("@", t.text, slices.Values(keyNames(p.symbols)))
	})
	standIn := ir.NewGlobal(t.text, ir.GlobalProps{ValueType: ir.I8})
	if want != nil {
		standIn.AddrSpace = want.AddrSpace
	}
	return standIn
}

// impliedIntrinsic declares an intrinsic that is called without a declaration, as LLVM does from
// version 19. The name may leave out its types.
func (p *parser) impliedIntrinsic(t token, sig *ir.Type) ir.GlobalValue {
	name := t.text
	if info := intrinsic.Lookup(name); info != nil && name == info.Name {
		if full, ok := info.Accepts(sig); ok {
			name = full
		}
	}
	if g := p.symbols[key{name: name}]; g != nil {
		return g
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.implied[name]
	if f == nil || t.start < f.Origin.Offset { // the first call in the text gives the type
		if f == nil {
			f = ir.NewFunc(name, nil)
			p.implied[name] = f
		}
		f.SetSignature(sig)
		f.Origin = p.pos(t)
	}
	return f
}

// nodeRef returns the node that a token such as !3 names.
func (p *parser) nodeRef(t token) *ir.Node {
	if n := p.nodes.get(t.number); n != nil {
		return n
	}
	return p.outsideNode(t)
}

func (p *parser) outsideNode(t token) *ir.Node {
	if p.scope == nil {
		p.lacks(t, func() *diag.Error {
			return p.errorAt(t, "%s is used but never defined", p.spelling(t)).
				WithHint("metadata is defined at the end of a module: was the file cut off, or only a part of it copied?")
		})
		return &ir.Node{ID: t.number}
	}
	j, n := p.scope.Journal(), p.base.Node(t.number)
	switch {
	case n == nil:
		n = &ir.Node{ID: t.number, Kind: Undefined}
		j.AddNode(n)
	case p.freshFrom > 0 && t.number >= p.freshFrom:
		n = j.NewNode(Undefined, false)
	}
	p.nodes.set(t.number, n)
	return n
}

func findGroup(groups []*ir.AttrGroup, id int) *ir.AttrGroup {
	if i := slices.IndexFunc(groups, func(g *ir.AttrGroup) bool { return g.ID == id }); i >= 0 {
		return groups[i]
	}
	return nil
}

// group returns the attribute group #id. As in LLVM, one that is never defined is empty.
func (u *unit) group(id int) *ir.AttrGroup {
	if g := u.groups[id]; g != nil {
		return g
	}
	if u.base != nil {
		if g := findGroup(u.base.Groups, id); g != nil {
			return g
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.emptyGroups[id] == nil {
		if u.emptyGroups == nil {
			u.emptyGroups = map[int]*ir.AttrGroup{}
		}
		u.emptyGroups[id] = &ir.AttrGroup{ID: id}
	}
	return u.emptyGroups[id]
}

// A blockAddress is a constant whose block is found once every body has been read.
type blockAddress struct {
	constant *ir.Const
	block    token
}

// resolve reports the first undefined name, and completes the block addresses. body gives the
// function whose blocks a function has, or is about to have.
func (p *parser) resolve(body func(*ir.Func) *ir.Func) {
	if p.undefined != nil {
		panic(p.undefined())
	}
	slices.SortFunc(p.addresses, func(a, b blockAddress) int { return a.block.start - b.block.start })
	for _, a := range p.addresses {
		var v ir.Local
		if f, ok := a.constant.Elems[0].(*ir.Func); ok {
			f = body(f)
			switch {
			case a.block.number < 0:
				v = f.Lookup(a.block.text)
			case p.irregular[f] != nil:
				v = p.irregular[f][a.block.number]
			case a.block.number < len(f.Numbered()):
				v = f.Numbered()[a.block.number]
			}
		}
		if _, ok := v.(*ir.Block); !ok {
			panic(p.errorAt(a.block, "%s has no block %s", Operand(a.constant.Elems[0]), p.spelling(a.block)))
		}
		a.constant.Elems[1] = v
	}
}
