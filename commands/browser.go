//go:build js

package commands

import (
	"irlab/internal/engine/bench"
	"irlab/internal/host"
	"irlab/internal/ir"
)

// The browser's build leaves out what a tab cannot use, and the libraries behind it: the native
// compiler, llir/llvm and the terminal's progress bar. The commands stay, and say where they work.

func notInBrowser(action string) error { return host.Browser(nil, nil).MayRun(action) }

func emitAssembly(*call) (string, error) { return "", notInBrowser("run the native compiler") }

func binaryKind(_, summary string) emitKind {
	return emitKind{summary: summary, text: emitAssembly}
}

func emitLlir(*ir.Module) (program string, omitted []string, err error) {
	return "", nil, notInBrowser("write programs for llir/llvm")
}

func cacheCommand() *command {
	return &command{
		name: "cache", group: groupRun, maxArgs: many, passFlags: true,
		summary: "list or clear the native engine's compiled objects",
		run:     func(*call) error { return notInBrowser("use the native engine's cache") },
	}
}

func (c *call) showProgress(*bench.Options, int) (finish func()) { return func() {} }
