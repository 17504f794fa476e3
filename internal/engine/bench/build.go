package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/host/llvm"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

var linker = llvm.Tool{Name: "llvm-link", Setting: "IRLAB_LLVM_LINK", Package: "llvm"}

// build returns a program's module, compiled and linked if need be.
func (r *runner) build(ctx context.Context, p Program) (*ir.Module, error) {
	var sources []*diag.Source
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
		sources = append(sources, src)
	}
	src := sources[0]
	if len(sources) > 1 {
		text, err := link(ctx, r.Run.Host, sources)
		if err != nil {
			return nil, err
		}
		src = &diag.Source{Name: p.Name + " (IR)", Text: text}
	}
	m, err := asm.Parse(src)
	if err != nil {
		return nil, err
	}
	return m, verify.Check(m)
}

func link(ctx context.Context, h host.Host, sources []*diag.Source) (string, error) {
	if _, err := llvm.Find(h, linker); err != nil {
		return "", err
	}
	dir, remove, err := h.TempDir("irlab-bench")
	if err != nil {
		return "", err
	}
	defer remove()
	args := []string{"-S"}
	for i, src := range sources {
		path := filepath.Join(dir, fmt.Sprint(i, ".ll"))
		if err := h.WriteFile(path, []byte(src.Text)); err != nil {
			return "", err
		}
		args = append(args, path)
	}
	return llvm.Run(ctx, h, linker, "", args...)
}
