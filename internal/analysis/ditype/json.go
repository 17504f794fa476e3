package ditype

import (
	"encoding/json"

	"irlab/internal/ir"
)

// A Catalog numbers types for a JSON report. Each is described once and referred to by its number,
// so the report grows no faster than the debug information.
type Catalog struct {
	tb    *Table
	ids   map[*Type]int
	order []*Type
}

// NewCatalog returns an empty catalog.
func (tb *Table) NewCatalog() *Catalog { return &Catalog{tb: tb, ids: map[*Type]int{}} }

// ID returns the number of t, counted from 1. That of nil is 0.
func (c *Catalog) ID(t *Type) int {
	if t != nil && c.ids[t] == 0 {
		c.order = append(c.order, t)
		c.ids[t] = len(c.order)
	}
	return c.ids[t]
}

// TypeEntry describes a type in JSON. The fields that name other types hold their IDs.
type TypeEntry struct {
	ID          int               `json:"id"`
	Kind        string            `json:"kind"`
	Name        string            `json:"name,omitempty"`
	Scope       string            `json:"scope,omitempty"`
	Identifier  string            `json:"identifier,omitempty"`
	Size        uint64            `json:"size"`
	Encoding    Encoding          `json:"encoding,omitempty"`
	Qualifier   string            `json:"qualifier,omitempty"`
	RValue      bool              `json:"rvalue,omitempty"`
	Of          int               `json:"of,omitempty"`
	Class       int               `json:"class,omitempty"`
	Dimensions  []*int64          `json:"dimensions,omitempty"`
	LowerBounds []*int64          `json:"lower_bounds,omitempty"`
	Descriptor  string            `json:"descriptor,omitempty"`
	Returns     int               `json:"returns,omitempty"`
	Parameters  []int             `json:"parameters,omitempty"`
	Variadic    bool              `json:"variadic,omitempty"`
	Signature   string            `json:"signature,omitempty"`
	Incomplete  bool              `json:"incomplete,omitempty"`
	Bases       []MemberEntry     `json:"bases,omitempty"`
	Members     []MemberEntry     `json:"members,omitempty"`
	Statics     []MemberEntry     `json:"static_members,omitempty"`
	Enumerators []EnumeratorEntry `json:"enumerators,omitempty"`
	Node        *int              `json:"node,omitempty"`
}

// MemberEntry describes a member or base in JSON. A static member has no offset, nor has a virtual
// base whose place is not known.
type MemberEntry struct {
	Name      string  `json:"name,omitempty"`
	Type      int     `json:"type"`
	Offset    *uint64 `json:"offset,omitempty"`
	Size      uint64  `json:"size"`
	BitOffset *uint64 `json:"bit_offset,omitempty"`
	BitSize   uint64  `json:"bit_size,omitempty"`
	Virtual   bool    `json:"virtual,omitempty"`
}

// EnumeratorEntry describes an enumerator in JSON.
type EnumeratorEntry struct {
	Name  string      `json:"name"`
	Value json.Number `json:"value"`
}

// Entries describes the types that have been given an ID, and all that they refer to, in order.
func (c *Catalog) Entries() []TypeEntry {
	entries := []TypeEntry{}
	for len(entries) < len(c.order) {
		entries = append(entries, c.entry(c.order[len(entries)]))
	}
	return entries
}

func (c *Catalog) entry(t *Type) TypeEntry {
	e := TypeEntry{
		ID: c.ID(t), Kind: t.Kind.String(), Name: t.Name, Scope: t.Scope, Identifier: t.Identifier, Size: t.Size,
		Encoding: t.Encoding, Of: c.ID(t.Elem), Class: c.ID(t.Owner), Descriptor: t.Descriptor, Incomplete: t.Incomplete,
		Bases: c.members(t, t.Bases), Members: c.members(t, t.Fields), Statics: c.members(t, t.Statics),
	}
	if t.Node != nil && t.Node.ID != ir.Inline {
		e.Node = &t.Node.ID
	}
	switch t.Kind {
	case Qualified:
		e.Name, e.Qualifier = "", t.Name
	case Reference:
		e.Name, e.RValue = "", t.Name == "&&"
	case Function:
		e.Returns = e.Of
		e.Of = 0
		e.Variadic = t.Variadic
		e.Signature = t.String()
	}
	for _, p := range t.Params {
		e.Parameters = append(e.Parameters, c.ID(p))
	}
	for _, d := range t.Dims {
		e.Dimensions = append(e.Dimensions, known(d.Count, d.Count >= 0))
		if t.Language == Fortran {
			e.LowerBounds = append(e.LowerBounds, known(d.Lower, !d.Variable))
		}
	}
	for _, en := range t.Enumerators {
		e.Enumerators = append(e.Enumerators, EnumeratorEntry{en.Name, json.Number(t.EnumeratorValue(en))})
	}
	for i, m := range t.Statics {
		e.Statics[i].Offset, e.Statics[i].Size = nil, m.Type.Size
	}
	return e
}

func (c *Catalog) members(record *Type, members []Member) []MemberEntry {
	var entries []MemberEntry
	for _, m := range members {
		e := MemberEntry{
			Name: m.Name, Type: c.ID(m.Type), Offset: known(m.Offset, !m.Virtual), Size: m.Size,
			BitOffset: known(m.Offset*8+m.Bit, m.Bits != 0), BitSize: m.Bits, Virtual: m.Virtual,
		}
		if m.Virtual {
			virtual, _ := c.tb.VirtualBases(record)
			if i := c.tb.indexOfBase(virtual, c.tb.classOf(m)); i >= 0 {
				e.Offset = &virtual[i].Offset
			}
		}
		entries = append(entries, e)
	}
	return entries
}

func known[T int64 | uint64](n T, ok bool) *T {
	if !ok {
		return nil
	}
	return &n
}
