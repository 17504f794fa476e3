package llvm

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/host"
)

func isRust(path string) bool { return extension(path) == ".rs" }

// loadRust returns the IR of a Rust program together with the standard library, so that it can run.
// rustc joins the two only when it optimises at link time, and so must really link.
func loadRust(ctx context.Context, h host.Host, path string, flags []string) (*diag.Source, error) {
	err := h.MayRun("run rustc")
	if err != nil {
		return nil, err
	}
	rustc, err := h.LookPath("rustc")
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "this needs rustc, and there is none on PATH").WithHint("install it with rustup, or on Debian and Ubuntu: sudo apt install rustc")
	}
	dir, remove, err := h.TempDir("irlab-rustc-")
	if err != nil {
		return nil, err
	}
	defer remove()
	output := filepath.Join(dir, "program.ll")
	args := []string{"--emit=link,llvm-ir=" + output, "--out-dir", dir, "-g", "-Clto=fat", "-Ccodegen-units=1", "-Cpanic=abort"}
	if !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "--edition") }) {
		args = append(args, "--edition=2021")
	}
	_, err = run(ctx, h, rustc, "", slices.Concat(args, flags, []string{asArgument(path)})...)
	if err != nil {
		return nil, err
	}
	text, err := h.ReadFile(output)
	if err != nil {
		return nil, err
	}
	return diag.NewSource(path+" (IR)", text)
}
