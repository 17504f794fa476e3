package builder

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

// build carries out a text in a new module.
func build(text string) (*ir.Module, error) {
	m := ir.NewModule()
	journal, cursor := ir.NewJournal(m), &Cursor{}
	for _, entry := range script.Split(&diag.Source{Name: "test", Text: text}, func(string) bool { return false }).Entries {
		err := New(journal, cursor).Run(entry.Source, entry.Start())
		if err != nil {
			return nil, err
		}
	}
	return m, nil
}

const layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

// programs returns the paragraphs of testdata/calls.txt, each between the first one and a closing ret.
func programs(t *testing.T) (all []string) {
	text, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	paragraphs := strings.Split(string(text), "\n\n")
	for _, paragraph := range paragraphs[1:] {
		all = append(all, paragraphs[0]+"\n"+paragraph+"\nif (!B.GetInsertBlock()->getTerminator()) B.CreateRetVoid();\n")
	}
	return all
}

func buildValid(t *testing.T, program string) string {
	t.Helper()
	m, err := build(fmt.Sprintf("target datalayout = %q\n%s", layout, program))
	if err == nil {
		err = verify.Strict(m)
	}
	if err != nil {
		t.Error(err)
		return ""
	}
	return asm.Module(m)
}

func TestCallsBuildValidModules(t *testing.T) {
	all := programs(t)
	for _, program := range all {
		buildValid(t, program)
	}
	// These are in commands/testdata/build, or are irlab's own.
	elsewhere := regexp.MustCompile(`Catch|Cleanup|LandingPad|Invoke|Resume|CallBr|IndirectBr|StringPtr|Ret$|Shl$|Exact.Shr|Disjoint`)
	for _, name := range Names() {
		if strings.HasPrefix(name, "Create") && !elsewhere.MatchString(name) && !strings.Contains(strings.Join(all, ""), name+"(") {
			t.Errorf("%s is not compared with the real IRBuilder", name)
		}
	}
}

const realProgram = `#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include <climits>
using namespace llvm;
int main() {
%s}`

const realCase = `{
LLVMContext C;
Module *M = new Module("m", C);
M->setDataLayout(%q);
%s
outs() << *M << "\f";
}
`

func TestAgreesWithRealIRBuilder(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a program against LLVM")
	}
	flags := testenv.LLVMFlags(t, "22")
	all := programs(t)
	var cases strings.Builder
	for _, program := range all {
		fmt.Fprintf(&cases, realCase, layout, program)
	}
	binary := filepath.Join(t.TempDir(), "real")
	testenv.Output(t, fmt.Sprintf(realProgram, &cases), "g++", append([]string{"-std=c++17", "-w", "-o", binary, "-xc++", "-"}, flags...)...)
	modules := strings.Split(testenv.Output(t, "", binary), "\f")
	// opt gives intrinsics their attributes, and spells constants in one way.
	normalised := func(text string) []string {
		lines := strings.Split(testenv.Output(t, text, "opt-22", "-S"), "\n")
		return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "source_filename") })
	}
	for i, program := range all {
		got, want := normalised(buildValid(t, program)), normalised(modules[i])
		if len(got) != len(want) {
			t.Errorf("got\n%s\nbut IRBuilder gives\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			continue
		}
		for k := range got {
			if got[k] != want[k] {
				t.Errorf("got\n%s\nbut IRBuilder gives\n%s", got[k], want[k])
			}
		}
	}
}
