//go:build !linux || !amd64 || nonative

package gccjit

import (
	"context"
	"errors"
)

const unavailable = "it needs x86-64 Linux, and an irlab built without the tag nonative"

// Compile is never reached here, where [Find] gives no Library.
func (*Library) Compile(context.Context, *Tape, Output) (*Product, error) {
	return nil, errors.ErrUnsupported
}
