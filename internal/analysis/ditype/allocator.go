package ditype

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"irlab/internal/sem/library"
)

// An Allocator is a function that hands out heap memory. It is plain data that never changes.
type Allocator struct {
	Name string
	// Out is the argument, counted from 0, through which the new pointer is stored, or Returned.
	Out int
	// Size lists the arguments whose product is the size in bytes. It is empty if that is not known.
	Size []int
}

// Returned is the Out of an allocator whose result is the new pointer.
const Returned = library.Returned

// KnownAllocators returns the allocators that need no registering.
func KnownAllocators() []Allocator {
	var list []Allocator
	for _, f := range library.All() {
		if f.Allocation != nil {
			list = append(list, Allocator{f.Name, f.Allocation.Out, f.Allocation.Size})
		}
	}
	return list
}

// SourceName returns what the source calls a function, such as "new[]" for _Znam.
func SourceName(symbol string) string {
	switch {
	case strings.HasPrefix(symbol, "_FortranA"):
		return "allocate"
	case strings.HasPrefix(symbol, "_Z"):
		return strings.TrimPrefix(demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.MaxLength(10)), "operator ")
	}
	return symbol
}
