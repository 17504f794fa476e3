// Package load turns a file of any kind that holds code into a module.
package load

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/internal/host/llvm"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/sil"
)

// File reads IR or SIL, or has an installed LLVM make it from C, C++ or bitcode.
func File(ctx context.Context, h host.Host, path string, clangFlags []string) (*ir.Module, error) {
	src, err := llvm.Load(ctx, h, path, clangFlags)
	if err != nil {
		return nil, err
	}
	if err := h.Afford(src); err != nil {
		return nil, err
	}
	if isSIL(path) {
		return sil.Lower(script.Unwrap(src))
	}
	return asm.Parse(script.Unwrap(src))
}

func isSIL(path string) bool { return strings.EqualFold(filepath.Ext(path), ".sil") }

// Translates reports whether a file is in another language than IR text.
func Translates(path string) bool { return llvm.NeedsTool(path) || isSIL(path) }

// FileOrStdin is File, except that the path "-" reads IR from stdin.
func FileOrStdin(ctx context.Context, h host.Host, path string, clangFlags []string, stdin io.Reader) (*ir.Module, error) {
	if path != "-" {
		return File(ctx, h, path, clangFlags)
	}
	src, err := diag.Read("<stdin>", stdin)
	if err != nil {
		return nil, err
	}
	if err := h.Afford(src); err != nil {
		return nil, err
	}
	return asm.Parse(script.Unwrap(src))
}
