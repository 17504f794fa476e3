package ir

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// An Attr is an attribute, a reference to a group of them, or a like marker of a global.
//
//	nounwind          {Name: "nounwind"}
//	align 8           {Name: "align", Form: AttrSpace, Arg: "8"}
//	memory(read)      {Name: "memory", Form: AttrParens, Arg: "read"}
//	byval(%T)         {Name: "byval", Form: AttrParens, Type: T}
//	alignstack=8      {Name: "alignstack", Form: AttrEquals, Arg: "8"}
//	"key"             {Name: "key", Form: AttrKey}
//	"key"="value"     {Name: "key", Form: AttrKeyValue, Arg: "value"}
//	section ".text"   {Name: "section", Form: AttrQuoted, Arg: ".text"}
//	#0                {Group: g}
type Attr struct {
	Name  string
	Form  AttrForm
	Arg   string // as written, except that what stood in quotes is decoded
	Type  *Type
	Group *AttrGroup
}

// AttrForm says how an [Attr] is written.
type AttrForm uint8

// The forms of attribute.
const (
	AttrWord AttrForm = iota
	AttrSpace
	AttrParens
	AttrEquals
	AttrQuoted
	AttrKey
	AttrKeyValue
)

// An AttrGroup is "attributes #ID = { ... }". One that is used but never defined is empty.
type AttrGroup struct {
	ID    int
	Attrs Attrs
}

// Attrs is a list of attributes. Lists are shared, so its methods never change one in place.
type Attrs []Attr

// All yields the attributes, with each group replaced by its members.
func (as Attrs) All() iter.Seq[Attr] {
	return func(yield func(Attr) bool) {
		for i, a := range as {
			members := as[i : i+1]
			if a.Group != nil {
				members = a.Group.Attrs
			}
			for _, member := range members {
				if !yield(member) {
					return
				}
			}
		}
	}
}

// Find returns the attribute with a name, looking into groups. The name of a string attribute is
// given with its quotes, since "nounwind" is not nounwind.
func (as Attrs) Find(name string) (Attr, bool) {
	for a := range as.All() {
		if a.is(name) {
			return a, true
		}
	}
	return Attr{}, false
}

func (a Attr) is(name string) bool {
	if a.Form >= AttrKey {
		return strings.HasPrefix(name, `"`) && a.Name == strings.Trim(name, `"`)
	}
	return a.Name == name
}

// Has reports whether Find would succeed.
func (as Attrs) Has(name string) bool {
	_, ok := as.Find(name)
	return ok
}

// Uint returns the number that an attribute such as align or dereferenceable carries, or 0.
func (as Attrs) Uint(name string) uint64 {
	a, _ := as.Find(name)
	n, _ := strconv.ParseUint(a.Arg, 10, 64)
	return n
}

// Without returns the list less the named attributes. If it has any, groups are spelled out.
func (as Attrs) Without(names ...string) Attrs {
	if !slices.ContainsFunc(names, as.Has) {
		return as
	}
	return slices.DeleteFunc(slices.Collect(as.All()), func(a Attr) bool { return slices.ContainsFunc(names, a.is) })
}

// With returns the list with a in place of any attribute of the same name.
func (as Attrs) With(a Attr) Attrs { return append(slices.Clip(as.Without(a.Name)), a) }

// CallAttrs are the attributes and calling convention of a function or of a call.
type CallAttrs struct {
	Conv   string // "" is the C convention; else as written: "fastcc", "cc 10"
	Fn     Attrs
	Result Attrs
	Params []Attrs // may be shorter than the list of parameters
}

// Param returns the attributes of parameter i.
func (c *CallAttrs) Param(i int) Attrs {
	if i < len(c.Params) {
		return c.Params[i]
	}
	return nil
}

func (c *CallAttrs) equal(d *CallAttrs) bool {
	return c.Conv == d.Conv && slices.Equal(c.Fn, d.Fn) && slices.Equal(c.Result, d.Result) &&
		slices.EqualFunc(c.Params, d.Params, slices.Equal)
}
