// Package asm reads and writes LLVM IR as text, in the dialects of LLVM 10 to 22.
//
// A text is read in three steps. It is split into its top-level entities, which gives every type,
// global and metadata node an identity, so nothing at that level is ever a forward reference. Types,
// globals and function headers are then read in order, and bodies and nodes in parallel.
//
// The reader refuses what it cannot give a meaning: bad syntax, an unknown name, an operand whose
// type is not the one written. All else is for the verifier, which can report everything at once.
//
// Errors are, or wrap, a *diag.Error.
package asm

import "errors"

// The limits of the reader.
const (
	// MaxNesting is how deeply types, constants and inline metadata nodes may nest.
	MaxNesting = 2000
	// MaxDigits is the length of the longest number.
	MaxDigits = 100_000
)

// ErrIncomplete is matched by an error that more text could cure.
var ErrIncomplete = errors.New("the text ends too early")

// Undefined is the Kind of a node that typed input has referred to and has yet to define. The
// writer leaves out attachments of such a node, and elsewhere treats it as an empty tuple.
const Undefined = "undefined"
