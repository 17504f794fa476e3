package commands

import (
	"maps"
	"slices"
	"strings"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/emit/cpp"
	"irlab/internal/engine/emit/irbuilder"
	"irlab/internal/view"
)

func emitCommand() *command {
	return &command{
		name: "emit", group: groupFiles, usage: "[KIND]", maxArgs: 1,
		flags:    []flag{{name: "o", value: "FILE", help: "write to a file, and not to the screen"}},
		complete: completeEmit,
		summary:  "turn the module into another kind of code",
		help: "Source code is printed, unless -o names a file. Machine code always needs -o. " +
			"With no KIND, the kinds are listed.",
		example: "emit",
		run:     emit,
	}
}

// An emitKind is one kind of code. It has either text or write.
type emitKind struct {
	summary string
	text    func(c *call) (string, error) // makes source code
	write   func(c *call, file arg) error // writes what cannot be shown, and confirms it
}

// emitKinds has the kinds by name.
var emitKinds = map[string]emitKind{
	"c++": {
		summary: "C++ that does what the module does, for plain g++",
		text:    func(c *call) (string, error) { return cpp.Source(c.module()) },
	},
	"header": {
		summary: "C declarations of what the module exports",
		text:    func(c *call) (string, error) { return cabi.Header(c.module()) },
	},
	"asm":       {summary: "optimised x86-64 assembly, to read", text: emitAssembly},
	"so":        binaryKind("so", "a shared object, and a C header beside it"),
	"obj":       binaryKind("obj", "an object file, and a C header beside it"),
	"exe":       binaryKind("exe", "a program, and a C header beside it"),
	"irbuilder": builderKind("a C++ program that builds the module with LLVM's IRBuilder", irbuilder.Emit),
	"llir":      builderKind("a Go program that builds the module with llir/llvm", emitLlir),
}

func emitKindNames() []string { return slices.Sorted(maps.Keys(emitKinds)) }

func completeEmit(l *Lab, word string, earlier []string) []string {
	if len(earlier) > 0 && earlier[len(earlier)-1] == "-o" {
		return completeFiles()(l, word, earlier)
	}
	return emitKindNames()
}

func emit(c *call) error {
	file, toFile := c.flag("o")
	if len(c.args) == 0 {
		if toFile {
			return c.usageError(c.name(), "emit needs a kind: one of %s", strings.Join(emitKindNames(), ", "))
		}
		kinds := view.Table{Header: []string{"kind", "what it is"}}
		for _, name := range emitKindNames() {
			kinds.Rows = append(kinds.Rows, []string{name, emitKinds[name].summary})
		}
		c.show(kinds)
		return nil
	}
	name := c.args[0]
	kind, ok := emitKinds[name.text]
	switch {
	case !ok:
		return name.errorf("there is no kind of code named %s", name.text).
			WithHint("it is one of %s", strings.Join(emitKindNames(), ", ")).Suggest("", name.text, maps.Keys(emitKinds))
	case kind.write != nil && !toFile:
		return name.errorf("machine code cannot be shown").WithHint("name a file, as in `emit %s -o FILE`; `emit asm` is for reading", name.text)
	case kind.write != nil:
		return kind.write(c, file)
	}
	text, err := kind.text(c)
	if err != nil {
		return err
	}
	if !toFile {
		c.show(view.Raw{Text: text})
		return nil
	}
	if err := c.writeFile(file, []byte(text)); err != nil {
		return err
	}
	c.confirm("wrote %s", file.value())
	return nil
}
