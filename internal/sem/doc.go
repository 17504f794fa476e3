// Package sem says, once, what each operation and intrinsic means: its value, when that is poison,
// and when the operation is undefined behaviour. It follows LLVM 22's Language Reference.
//
// The meanings are written over a [Domain] of bit vectors. A boolean is a vector of one bit, a
// float is its encoding, and a pointer is its address. Each user brings a domain:
//
//   - With [Concrete] numbers, an [Evaluator] folds constants.
//   - With [KnownBits], it runs the checked engine's general case, and tells whether an operation can trap.
//   - With a solver's terms, it encodes a function for a proof.
//   - With a domain that emits code, it expands an intrinsic for the engines that compile.
//
// [Of] finds the [Operation] of an instruction, and [Evaluator.Eval] applies it. What attributes and
// metadata promise about a value is an Operation too: see [Promise]. Where LLVM allows several
// results, the domain is asked for a [Choice].
//
// Control flow, memory and undef are not here. They belong to whoever runs the instructions.
//
// The meanings are in integer.go, float.go, vector.go and pointer.go. Each begins with its table.
package sem
