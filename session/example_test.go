package session_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"

	"irlab/session"
)

// A front end builds a function as front ends do, with its variable in memory. It has it checked,
// optimised and run, and takes it back.
func Example() {
	m := ir.NewModule()
	x := ir.NewParam("x", types.I32)
	entry := m.NewFunc("square", types.I32, x).NewBlock("entry")
	slot := entry.NewAlloca(types.I32)
	entry.NewStore(x, slot)
	value := entry.NewLoad(types.I32, slot)
	entry.NewRet(entry.NewMul(value, value))

	ctx, s := context.Background(), session.New()
	if err := s.Import(m); err != nil {
		log.Fatal(err)
	}
	if _, err := s.Transform(ctx, "mem2reg"); err != nil {
		log.Fatal(err)
	}
	result, err := s.Run(ctx, "@square(12)", session.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Value)

	optimised, _, err := s.Export()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(optimised)
	// Output:
	// i32 144
	// target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
	//
	// define i32 @square(i32 %x) {
	// entry:
	// 	%0 = mul i32 %x, %x
	// 	ret i32 %0
	// }
}

// llir cannot even print a block that has no terminator. Verify says what is wrong with it.
func ExampleSession_Verify() {
	m := ir.NewModule()
	one := constant.NewInt(types.I32, 1)
	m.NewFunc("f", types.I32).NewBlock("entry").NewAdd(one, one)

	s := session.New()
	if err := s.Import(m); err != nil {
		log.Fatal(err)
	}
	_, err := s.Verify()
	fmt.Println(err)
	// Output:
	// llir module:3:2: block %entry of @f has no terminator
	//    %0 = add i32 1, 1
	//    ^
	//   hint: end it with ret, br, switch or unreachable
}

// A whole program prints, and is stopped where its behaviour becomes undefined.
func ExampleSession_Run() {
	m := ir.NewModule()
	putchar := m.NewFunc("putchar", types.I32, ir.NewParam("", types.I32))
	entry := m.NewFunc("main", types.I32).NewBlock("")
	entry.NewCall(putchar, constant.NewInt(types.I32, '>'))
	past := entry.NewGetElementPtr(types.I32, entry.NewAlloca(types.I32), constant.NewInt(types.I64, 1))
	entry.NewRet(entry.NewLoad(types.I32, past))

	s := session.New()
	if err := s.Import(m); err != nil {
		log.Fatal(err)
	}
	_, err := s.Run(context.Background(), "", session.RunOptions{Stdout: os.Stdout})
	if fault, ok := errors.AsType[*session.Fault](err); ok {
		fmt.Println(fault.Kind)
	}
	// Output: >out of bounds
}
