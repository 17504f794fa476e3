// Package ipo has the passes that look from one function into another: inline and function-attrs.
package ipo

import "irlab/internal/ir"

// groupsOf numbers the groups of callgraph.BottomUp from 1.
func groupsOf(groups [][]*ir.Func) map[*ir.Func]int {
	group := map[*ir.Func]int{}
	for i, members := range groups {
		for _, f := range members {
			group[f] = i + 1
		}
	}
	return group
}

func setOf[T comparable](members func(yield func(T) bool)) map[T]bool {
	set := map[T]bool{}
	for each := range members {
		set[each] = true
	}
	return set
}
