//go:build !js

// Package llirconv converts modules to and from those of github.com/llir/llvm, by way of text.
package llirconv

import (
	"fmt"
	"strings"

	llasm "github.com/llir/llvm/asm"
	llir "github.com/llir/llvm/ir"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
)

// Typed returns a copy of a valid module with typed pointers, whose text LLVM 14 and llir both read.
// The copy names what they cannot hold and can do without; for anything else there is an error.
func Typed(m *ir.Module) (*dialect.Copy, error) {
	c, err := dialect.NewCopy(m)
	if err == nil {
		err = c.TypePointers(KeepsFloat)
	}
	return c, err
}

// To converts a valid module, on the terms of [Typed].
func To(m *ir.Module) (converted *llir.Module, omitted []string, err error) {
	c, err := Typed(m)
	if err != nil {
		return nil, nil, err
	}
	defer catch("reading the module", &err)
	converted, err = llasm.ParseString("module", asm.Module(c.Module))
	if err != nil {
		return nil, nil, fmt.Errorf("llir/llvm cannot hold this module: %w", err)
	}
	for _, f := range converted.Funcs {
		for _, b := range f.Blocks {
			for _, in := range b.Insts {
				new(repairs).exchange(in) // for good
			}
		}
	}
	return converted, c.Omitted(), nil
}

// From converts a module, which need not be valid or finished. m is altered while it is printed,
// and is as it was afterwards, except that its unnamed values have been numbered.
func From(m *llir.Module) (*ir.Module, error) {
	text, err := textOf(m)
	if err != nil {
		return nil, err
	}
	return asm.ParseString("llir module", text)
}

func textOf(m *llir.Module) (text string, err error) {
	defer catch("printing the module", &err)
	var r repairs
	defer r.undo()
	r.module(m)
	for _, f := range m.Funcs { // a blockaddress may be printed before its function is
		if err := f.AssignIDs(); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(m.String(), "\t"+noTerminator{}.LLString()+"\n", ""), nil
}

// catch turns a panic, which is how llir reports most mistakes, into an error.
func catch(doing string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("llir/llvm failed while %s: %v", doing, cause)
	}
}
