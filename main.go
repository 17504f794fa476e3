// Irlab is a laboratory for LLVM IR: build a module a line at a time, inspect it, apply passes one
// step at a time, ask why, and run it.
package main

import "irlab/internal/cli"

func main() { cli.Main() }
