package quiet

import (
	"math"
	"syscall"
)

func lowerLimit() (restore func()) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt64 {
		return func() {}
	}
	lowered := syscall.Rlimit{Cur: min(limit.Cur, 4<<30), Max: limit.Max}
	_ = syscall.Setrlimit(syscall.RLIMIT_AS, &lowered) // a soft limit can always be lowered, and raised again
	return func() { _ = syscall.Setrlimit(syscall.RLIMIT_AS, &limit) }
}
