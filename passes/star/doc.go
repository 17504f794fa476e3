// Package star runs the passes and analyses that students write in Starlark. docs/starlark.md is their manual.
//
// A script sees the module through wrappers (value.go), whose properties and methods are tables
// with LLVM's names (members.go, functions.go). Each edit goes through the journal and ends in a
// move (edit.go), so a script is stepped, questioned and verified like any other pass.
// analysis.go hands a script's lattice to the worklist of package dataflow.
// script.go runs one within a budget, and guard.go keeps a single operation from bursting it.
//
// It serves irlab's own commands, and is not part of the Go API.
package star
