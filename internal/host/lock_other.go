//go:build !unix

package host

import "os"

// Here there are no locks, so every holder looks dead.

func hold(*os.File) {}

func isHeld(*os.File) bool { return false }
