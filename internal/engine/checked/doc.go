// Package checked is the interpreter that stops at undefined behaviour.
//
// [Run] is the engine. To make many runs of one module, or to look inside a run, make a [Program]
// and from it a [Machine] for each run.
//
// # Code
//
// A function is lowered and compiled to register bytecode when it is first called. The loop in
// run.go knows only the easy case of each common operation: narrow types, every bit defined, no
// overflow, an access that is in bounds. For anything else it hands the lowered operation to the
// general interpreter in general.go, by way of a few more short cuts in partial.go and rare.go. That
// has the rules for memory and control, and leaves all that computes to package sem (compute.go).
// Tests run it alone as a twin.
//
// # Definedness
//
// Every bit of every register and every byte of memory has a shadow bit, which is set while it has
// no defined value. Computing with such bits, copying them and making poison are not faults. Only
// a use that decides something is: a branch, an address, a divisor, a size, an argument of the C
// library or one that is noundef. An undefined value carries its cause, so the fault can say where it arose. A value is
// poison when all its bits are undefined and its cause is of that kind.
//
// # Memory
//
// Each object has a slot in a table, and a pointer's top bits are the slot's number. So a pointer
// is a plain integer that survives any cast, and an overrun never lands in a neighbour. When a slot
// is used again, the new object gets a higher address within the slot's window. No address is ever
// used twice, so a stale pointer is always caught.
// narrow.go says how this works for a target whose pointers have only 32 bits.
//
// Not checked: type-based aliasing, noalias, and the attributes that say how a function uses memory.
package checked
