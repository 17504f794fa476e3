package checked

import (
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"
)

// headroom returns how much memory a program can be given before the process meets its own limit on
// address space, which would end it with no word of why. A byte of the program's takes up to four:
// itself, its shadow, and the garbage of tables that have grown.
var headroom = sync.OnceValue(func() uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt64 {
		return math.MaxUint64
	}
	var pages uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return math.MaxUint64
	}
	const spare, least = 160 << 20, 8 << 20 // spare is for new threads, and the heap's next arena
	return max((limit.Cur-min(limit.Cur, pages*uint64(os.Getpagesize())+spare))/4, least)
})
