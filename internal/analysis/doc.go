// Package analysis answers questions about a function without changing it: the order of its blocks,
// dominance, loops and their counters, where a pointer comes from, what an instruction may do to
// memory, and whether it is safe to run early.
//
// [NewCFG] is the way in for questions about control flow, and [NewPointers] for those about memory.
// An answer that can stop a transformation comes with its reason.
package analysis
