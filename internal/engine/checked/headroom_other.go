//go:build !linux

package checked

import "math"

// headroom returns how much memory the process's own limits let a program have.
func headroom() uint64 { return math.MaxUint64 }
