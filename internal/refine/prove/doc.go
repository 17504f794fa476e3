// Package prove decides whether one function, the target, refines another, the source: whether on
// every input the target does only what the source may do. It follows "Alive2: Bounded Translation
// Validation for LLVM" by Lopes, Lee, Hur, Liu and Regehr.
//
// Both functions are run on symbolic inputs, which gives terms for their results, their memory,
// their calls and their undefined behaviour. What each operation means comes from package sem.
// A solver then looks for an input on which the source is defined and the target does something else.
//
//   - prove.go chooses the method, and refinement.go says what "something else" is.
//   - walk.go follows control flow, and unrolls loops.
//   - value.go, operation.go and float.go compute values, with undef and the other choices.
//   - object.go, memory.go and access.go are the model of memory.
//   - call.go and outside.go cover calls, and contract.go what a call promises about its callee.
//   - attributes.go sorts attributes into kinds. promises.go holds a body to those that are modelled.
//   - headers.go, claims.go and metadata.go keep the target from gaining a promise that is not.
//   - unwind.go takes exceptions to their landing pads.
//   - induction.go proves loops for every trip count. guess.go and cell.go guess at an invariant,
//     invariant.go tests it, and resume.go starts from it.
//   - refute.go and shrink.go look for a small input, and counterexample.go reads it out of the solver's model.
//
// Whatever is not modelled is never guessed at. Reaching it counts as a failure of the proof.
package prove
