package llvm

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/host"
)

// NeedsTool reports whether [Load] would run a program for a file, which its extension decides.
func NeedsTool(path string) bool { return isSource(path) || isRust(path) || extension(path) == ".bc" }

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func isSource(path string) bool {
	return slices.Contains([]string{".c", ".cpp", ".cc", ".cxx", ".c++"}, extension(path))
}

// Load returns the IR text of a file. C and C++ go through clang, with any further flags, Rust
// through rustc, and bitcode through llvm-dis or clang; any other file is taken to be IR.
//
// Text that a tool made is named as the file with " (IR)" after it, since its lines are not the file's.
func Load(ctx context.Context, h host.Host, path string, clangFlags []string) (*diag.Source, error) {
	if len(clangFlags) > 0 && !isSource(path) && !isRust(path) {
		return nil, diag.Errorf(diag.Pos{}, "flags such as %s are for clang, and %s is not C or C++", clangFlags[0], path)
	}
	if !NeedsTool(path) {
		return h.ReadText(path)
	}
	if _, err := h.Stat(path); err != nil {
		return nil, err
	}
	if isRust(path) {
		return loadRust(ctx, h, path, clangFlags)
	}
	text, err := precompiled(ctx, h, path, clangFlags, func(flags []string) (string, error) {
		return translate(ctx, h, asArgument(path), flags)
	})
	if err != nil {
		return nil, err
	}
	return diag.NewSource(path+" (IR)", []byte(text))
}

// asArgument keeps a path from being taken for a flag, or for a file of flags.
func asArgument(path string) string {
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "@") {
		return "." + string(filepath.Separator) + path
	}
	return path
}

func translate(ctx context.Context, h host.Host, path string, flags []string) (string, error) {
	if isSource(path) {
		return Run(ctx, h, Clang, "", append(compileFlags(flags), path)...)
	}
	if _, err := Find(h, Dis); err != nil && h.Getenv(Dis.Setting) == "" {
		if clang, missing := Find(h, Clang); missing == nil {
			return run(ctx, h, clang, "", "-S", "-emit-llvm", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes", "-o", "-", "-x", "ir", path)
		}
	}
	return Run(ctx, h, Dis, "", "-o", "-", path)
}

// unoptimised asks for the code of -O0 without the optnone and noinline that -O0 puts on every
// function, and that would keep passes from it. No flag turns noinline off, so this is -O1 with its
// passes and its additions to the code turned off. A noinline in the source stays.
// Without -funroll-loops, -O1 would mark every loop as one that must not be unrolled.
var unoptimised = []string{
	"-O1", "-funroll-loops", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers",
	"-fno-strict-aliasing", "-U__OPTIMIZE__", "-D__NO_INLINE__", "-U_FORTIFY_SOURCE",
}

func compileFlags(given []string) []string {
	flags := []string{"-S", "-emit-llvm", "-g", "-fno-discard-value-names", "-fno-color-diagnostics"}
	level := "-O0"
	for _, flag := range given {
		if strings.HasPrefix(flag, "-O") {
			level = flag
		}
	}
	if level == "-O0" {
		flags = append(flags, unoptimised...)
		given = slices.DeleteFunc(slices.Clone(given), func(flag string) bool { return strings.HasPrefix(flag, "-O") })
	}
	return slices.Concat(flags, given, []string{"-o", "-"})
}
