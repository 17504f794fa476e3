package ditype

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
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
const Returned = -1

// KnownAllocators returns the allocators that need no registering.
func KnownAllocators() []Allocator {
	list := []Allocator{
		{"malloc", Returned, []int{0}}, {"calloc", Returned, []int{0, 1}}, {"realloc", Returned, []int{1}},
		{"aligned_alloc", Returned, []int{1}}, {"reallocarray", Returned, []int{1, 2}},
		{"memalign", Returned, []int{1}}, {"valloc", Returned, []int{0}}, {"posix_memalign", 0, []int{2}},
		{"strdup", Returned, nil}, {"strndup", Returned, nil},
	}
	for _, operator := range []string{"_Znwm", "_Znam", "_Znwj", "_Znaj"} {
		for _, extra := range []string{"", "RKSt9nothrow_t", "St11align_val_t", "St11align_val_tRKSt9nothrow_t"} {
			list = append(list, Allocator{operator + extra, Returned, []int{0}})
		}
	}
	for _, stem := range []string{"cudaMalloc", "hipMalloc"} {
		for _, suffix := range []string{"", "Host", "Managed", "Async", "FromPoolAsync"} {
			list = append(list, Allocator{stem + suffix, 0, []int{1}})
		}
		for _, suffix := range []string{"Pitch", "Array", "3D", "3DArray"} {
			list = append(list, Allocator{stem + suffix, 0, nil})
		}
	}
	return slices.Concat(list, []Allocator{
		{"cudaHostAlloc", 0, []int{1}}, {"hipHostMalloc", 0, []int{1}}, {"hipExtMallocWithFlags", 0, []int{1}},
		{"MPI_Alloc_mem", 2, []int{0}},
		{"_FortranAAllocatableAllocate", 0, nil}, {"_FortranAPointerAllocate", 0, nil},
		{"_FortranAAllocatableAllocateSource", 0, nil}, {"_FortranAPointerAllocateSource", 0, nil},
	})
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
