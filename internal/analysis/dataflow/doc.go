// Package dataflow runs iterative dataflow analyses, one block at a time. docs/dataflow.md is their manual.
//
// An [Analysis] is a direction, a lattice and a transfer function, and one worklist runs them all
// (Kildall, "A unified approach to global program optimization", 1973). Read in this order:
//
//	solver.go       the worklist
//	genkill.go      analyses whose facts are sets, such as live.go, reaching.go and expressions.go
//	values.go       analyses that know something of each value: constants.go, bits.go and ranges.go
//	codemotion.go   the four analyses of lazy code motion
//	explain.go      the path behind a fact
//
// To add an analysis, write a function like [Live], and list it in table.go.
package dataflow
