// Package ir is irlab's model of an LLVM module.
//
// Every instruction is one struct, [Instr], described by one opcode table. Attributes and metadata
// are generic, so what a newer LLVM adds passes through untouched. Every pointer is ptr.
//
// A module that people can see is changed only through a [Journal], which makes every change
// reversible. Exported fields may be set, and the Append methods called, only on objects that are
// still being made and that no module holds yet; the reader builds whole modules that way.
//
// The model accepts what the verifier rejects: blocks with no terminator, uses that are not
// dominated, and a [Placeholder] for a value that is yet to be defined.
//
// Saved sessions hold the names of the exported fields and of the edits, and the values of the
// enumerations other than opcodes. Add to them at the end; renaming one needs a migration.
//
// Different functions may be built or read on different goroutines. One function may not, even for
// reading, since numberings are filled in on demand.
package ir
