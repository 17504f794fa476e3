package host

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// AddressSpace returns how many more bytes the process can map before it meets its limit on
// address space (ulimit -v), and whether it has such a limit.
func AddressSpace() (left uint64, limited bool) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt64 {
		return 0, false
	}
	var pages uint64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, the scan fails
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return 0, false
	}
	return limit.Cur - min(limit.Cur, pages*uint64(os.Getpagesize())), true
}
