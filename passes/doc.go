// Package passes transforms a module in steps that can be watched, questioned and taken back.
//
// A [Run] is a series of steps, and a [Step] a series of moves. A [Move] says what changed, from
// where, to where and why, and the module verifies and runs after each. Runs are deterministic, so
// a [Spec] and a [Position] are enough to rebuild one.
//
// Each pass is a package under passes/internal, written against passes/internal/pass, which has
// the rules. To add one, list it in the table.
package passes
