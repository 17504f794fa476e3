// Package lower turns a module into the one flat form that every engine and code generator reads.
//
// What is gone: aggregates and vectors are split into scalars, sizes and offsets are numbers,
// getelementptr is [Index], phis are moves on edges, constant expressions are folded or spelled
// out, aliases are resolved, intrinsics are a few [Code]s or calls to the C library, atomics are
// plain accesses (there is one thread), an invoke is a call and a branch (see [Landing]),
// and blocks that cannot be reached are dropped.
//
// What is kept: blocks and their order, the type of every register, the instruction behind every
// [Op], the IR value behind every [Register], and in each [Signature] the IR types that a C ABI needs.
//
// A scalar's type is an *ir.Type: an integer of any width, [ir.Ptr] (always 64 bits, but see [Narrow]), or a float
// other than ppc_fp128. Memory is little-endian. Registers are not in SSA form, since moves assign
// them on several edges, but each is assigned before it is read.
//
// Lowering a function never fails. What is unsupported or ill-formed becomes a [Fail], which is an
// error only when it is reached. A back end starts with [New], and asks for [Program.Func] and
// [Program.Data] of the symbols that it needs, when it needs them. It may hand any operation for which
// [Code.IsPure] holds to an [Evaluator], and need not implement rare widths itself.
//
// What an operation means is not stated here. One that has no [Code] of its own is written out by
// package sem (expand.go) or, for an engine that checks, handed to it as an [Apply].
//
// A Program reads its module lazily, so it is good only until the module is next edited.
package lower
