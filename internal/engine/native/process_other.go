//go:build !linux

package native

import (
	"context"
	"errors"
)

// These are never reached here, where Available gives an error.

func canWrite(string) bool { return false }

func (*job) launch(context.Context, *cached, *cached) error { return errors.ErrUnsupported }
