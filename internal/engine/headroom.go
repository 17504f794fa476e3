package engine

import (
	"math"
	"sync"

	"irlab/internal/host"
)

// Headroom returns how much memory a program can be given before the process meets its own limit on
// address space, which would end it with no word of why. A byte of the program's takes up to four:
// itself, its shadow, and the garbage of tables that have grown.
var Headroom = sync.OnceValue(func() uint64 {
	left, limited := host.AddressSpace()
	if !limited {
		return math.MaxUint64
	}
	const spare, least = 160 << 20, 8 << 20 // spare is for new threads, and the heap's next arena
	return max((left-min(left, spare))/4, least)
})
