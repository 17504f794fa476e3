package bench

import (
	"context"
	"path/filepath"
	"slices"

	"irlab/internal/host/llvm"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/link"
	"irlab/internal/ir/verify"
)

// build returns a program's module, compiled and linked if need be.
func (r *runner) build(ctx context.Context, p Program) (*ir.Module, error) {
	var inputs []link.Input
	for _, name := range p.Sources {
		path, err := filepath.Abs(r.suite.path(name))
		if err != nil {
			return nil, err
		}
		if err := r.mayRead(name); err != nil {
			return nil, err
		}
		var flags []string
		if ext := filepath.Ext(path); ext != ".bc" && llvm.NeedsTool(path) {
			dir, err := filepath.Abs(r.suite.Dir)
			if err != nil {
				return nil, err
			}
			flags = slices.Concat([]string{"-working-directory=" + dir}, r.suite.Flags, p.Flags)
		}
		src, err := llvm.Load(ctx, r.Run.Host, path, flags)
		if err != nil {
			return nil, err
		}
		m, err := asm.Parse(src)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, link.Input{Name: name, Module: m})
	}
	if len(inputs) == 1 {
		return inputs[0].Module, verify.Check(inputs[0].Module)
	}
	m, err := link.Modules(inputs)
	if err != nil {
		return nil, err
	}
	return m, verify.Check(m)
}
