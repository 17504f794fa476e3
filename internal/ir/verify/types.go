package verify

import (
	"slices"
	"strings"

	"irlab/internal/ir"
)

// typeTraits are what the rules need to know of a type and all that is in it.
type typeTraits struct {
	sized    bool
	scalable bool // its size is a multiple of vscale
}

func (c *checker) isSized(t *ir.Type) bool { return c.traitsOf(t).sized }

func (c *checker) traitsOf(t *ir.Type) typeTraits {
	switch t.Kind {
	case ir.TargetKind:
		return targetTypeTraits(t.Name)
	case ir.ArrayKind:
		return c.traitsOf(t.Elem)
	case ir.StructKind:
		return c.structTraits(t)
	}
	return typeTraits{t.IsSized(), t.Scalable}
}

func (c *checker) structTraits(t *ir.Type) typeTraits {
	traits, known := c.traits[t]
	if known || t.Opaque {
		return traits
	}
	remember(&c.traits, t, typeTraits{}) // a struct that contains itself has no size
	traits.sized = true
	for _, field := range t.Fields {
		inner := c.traitsOf(field)
		traits.sized = traits.sized && inner.sized
		traits.scalable = traits.scalable || inner.scalable
	}
	// Offsets that depend on vscale are allowed only in a struct of vectors that are all alike.
	differs := func(field *ir.Type) bool { return field != t.Fields[0] || !field.IsVector() }
	if traits.scalable && slices.ContainsFunc(t.Fields, differs) {
		traits.sized = false
	}
	return remember(&c.traits, t, traits)
}

// targetTypeTraits gives a size to the types of the targets that LLVM knows, and to no other target("...").
func targetTypeTraits(name string) typeTraits {
	target, _, _ := strings.Cut(name, ".")
	switch target {
	case "aarch64", "riscv":
		return typeTraits{sized: true, scalable: true}
	case "spirv", "dx", "amdgcn", "llvm":
		return typeTraits{sized: true}
	}
	return typeTraits{}
}
