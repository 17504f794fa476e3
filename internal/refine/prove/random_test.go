package prove_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
	"irlab/internal/refine/prove"
	"irlab/internal/refine/smt"
)

// This file holds the prover to exhaustive execution, on random functions and their mutants. The
// numbers have three bits, so that every input can be run and no loop has more than eight trips.

// A generator writes the body of @f(i3 %a, i3 %b, ptr %p), one instruction a line.
type generator struct {
	*rand.Rand
	lines   []string
	numbers []string
	places  []string
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) number() string {
	if g.IntN(5) == 0 {
		return fmt.Sprint(g.IntN(8) - 4)
	}
	return g.pick(g.numbers[max(len(g.numbers)-6, 0):]...)
}

func (g *generator) say(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

func (g *generator) define(format string, args ...any) string {
	name := fmt.Sprintf("%%v%d", len(g.lines))
	g.say("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

var operations = []string{"add", "add nsw", "add nuw", "sub", "sub nsw", "mul", "mul nuw", "and", "or", "or disjoint", "xor", "shl", "lshr", "ashr exact", "udiv", "srem"}

func (g *generator) condition() string {
	return g.define("icmp %s i3 %s, %s", g.pick("eq", "ne", "ult", "slt", "sge"), g.number(), g.number())
}

func (g *generator) statements(n int, useMemory bool) {
	for range n {
		kind := g.IntN(5)
		if useMemory {
			kind = g.IntN(12)
		}
		width := g.pick("i8", "i8", "i8", "i16")
		switch kind {
		case 0:
			g.numbers = append(g.numbers, g.define("select i1 %s, i3 %s, i3 %s", g.condition(), g.number(), g.number()))
		case 5, 6:
			loaded := g.define("load %s, ptr %s, align 1", width, g.pick(g.places...))
			g.numbers = append(g.numbers, g.define("trunc %s %s to i3", width, loaded))
		case 7, 8:
			g.say("store %s %s, ptr %s, align 1", width, g.define("sext i3 %s to %s", g.number(), width), g.pick(g.places...))
		case 9:
			index := g.define("and i3 %s, %d", g.number(), 1+2*g.IntN(2))
			g.places = append(g.places, g.define("getelementptr %s i8, ptr %s, i3 %s", g.pick("", "inbounds"), g.pick(g.places...), index))
		case 10:
			g.say("call void @%s(i3 %s)", g.pick("look", "change"), g.number())
		case 11:
			g.say("store ptr %s, ptr %%slot", g.pick(g.places...))
			g.places = append(g.places, g.define("load ptr, ptr %%slot"))
		default:
			g.numbers = append(g.numbers, g.define("%s i3 %s, %s", g.pick(operations...), g.number(), g.number()))
		}
	}
}

// branch writes a block that runs only under a condition.
func (g *generator) branch(name string, useMemory bool) {
	numbers, places := slices.Clone(g.numbers), slices.Clone(g.places)
	g.say("br label %%%s.test", name)
	g.say("%s.test:", name)
	g.say("br i1 %s, label %%%s.then, label %%%[2]s", g.condition(), name)
	g.say("%s.then:", name)
	g.statements(2, useMemory)
	inside := g.number()
	g.numbers = numbers
	g.places = places
	g.say("br label %%%s", name)
	g.say("%s:", name)
	g.numbers = append(g.numbers, g.define("phi i3 [ %s, %%%s.then ], [ %s, %%%[2]s.test ]", inside, name, g.number()))
}

func randomFunction(seed uint64) []string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 14)), numbers: []string{"%a", "%b"}, places: []string{"%p", "@g", "%own"}}
	useMemory, hasLoop := seed%4 != 0, seed%3 != 0
	g.lines = []string{"entry:", "%own = alloca i32", "%slot = alloca ptr", "store i32 66051, ptr %own"}
	g.statements(2, useMemory)
	if hasLoop {
		first := g.number()
		g.lines = append(g.lines, "br label %loop", "loop:", "%i = phi i3 [ 0, %entry ], [ %next, %latch ]")
		g.say("%%sum = phi i3 [ %s, %%entry ], [ %%carried, %%latch ]", first)
		g.statements(2, useMemory)
		g.numbers = append(g.numbers, "%i", "%sum")
	}
	g.statements(2, useMemory)
	if g.IntN(2) == 0 {
		g.branch("join", useMemory)
	}
	if hasLoop {
		g.say("%%carried = xor i3 %s, %s", g.number(), g.number())
		g.lines = append(g.lines, "br label %latch", "latch:", "%next = add i3 %i, 1", "%more = icmp ult i3 %i, %b", "br i1 %more, label %loop, label %done", "done:")
	}
	g.statements(1, useMemory)
	g.say("ret i3 %s", g.number())
	return g.lines
}

// mutant changes one thing. The result often does not verify.
func mutant(r *rand.Rand, lines []string) []string {
	lines = slices.Clone(lines)
	at := 4 + r.IntN(len(lines)-4)
	line := lines[at]
	replace := func(from, to []string) {
		lines[at] = strings.Replace(line, " "+from[r.IntN(len(from))]+" i3", " "+to[r.IntN(len(to))]+" i3", 1)
	}
	move := func(n, before int) {
		moved := slices.Clone(lines[at:min(at+n, len(lines))])
		if before > at+len(moved) {
			before -= len(moved)
		}
		lines = slices.Delete(lines, at, at+len(moved))
		lines = slices.Insert(lines, min(max(before, 1), len(lines)), moved...)
	}
	switch r.IntN(9) {
	case 0, 1:
		replace(operations, operations)
	case 2:
		words := strings.Fields(line)
		if len(words) > 1 {
			words[len(words)-1] = []string{"%a", "%b", "0", "1", "poison"}[r.IntN(5)]
		}
		lines[at] = strings.Join(words, " ")
	case 3:
		lines = slices.Delete(lines, at, at+1)
	case 4:
		move(1+r.IntN(2), at-1-r.IntN(4))
	case 5, 6: // hoist
		move(1+r.IntN(2), slices.Index(lines, "br label %loop"))
	case 7: // sink
		move(1+r.IntN(2), slices.Index(lines, "done:")+1)
	case 8:
		lines[at] = strings.NewReplacer("getelementptr  ", "getelementptr inbounds ", "%p", "@g", "align 1", "align 2").Replace(line)
	}
	return lines
}

func moduleOf(lines []string) *ir.Module {
	text := "@g = global [4 x i8] zeroinitializer, align 4\ndeclare void @look(i3) nounwind willreturn memory(read, inaccessiblemem: write)\ndeclare void @change(i3)\n" +
		"define i3 @f(i3 %a, i3 %b, ptr %p) {\n" + strings.Join(lines, "\n") + "\n}\n"
	m, err := asm.ParseString("random", text)
	if err != nil || verify.Check(m) != nil {
		return nil
	}
	return m
}

// An input has -1 for poison.
type input struct{ a, b, pointer int }

// observe runs a function, and lists all that can be seen of it. It gives nil for undefined behaviour.
func observe(t *testing.T, p *checked.Program, in input) (seen []string) {
	m := p.NewMachine(engine.Options{MaxSteps: 10_000})
	defer func() { _ = m.Close() }()
	global, _ := m.AddressOf(p.Lowered.Module.Lookup("g"))
	buffer := m.NewBuffer("buffer", []byte{5, 2, 7, 4, 1, 6})
	contents, _ := m.Object(global)
	copy(contents.Bytes, []byte{3, 6, 1, 2})
	look := func() {
		for _, address := range []uint64{global, buffer} {
			o, _ := m.Object(address)
			for i, b := range o.Bytes {
				if o.Undefined[i] != 0 {
					seen = append(seen, "poison")
				} else {
					seen = append(seen, fmt.Sprint(b))
				}
			}
		}
	}
	m.OnStandIn = func(callee *ir.Func, args []engine.Value, _ *ir.Type) engine.Value {
		seen = append(seen, callee.Name(), args[0].Text())
		look()
		if callee.Name() == "change" {
			contents.Bytes[0] = byte(len(seen))
			contents.Undefined[0] = 0
		}
		return engine.Value{Type: ir.Void}
	}
	number := func(n int) engine.Value {
		v := engine.ScalarValue(ir.Int(3), uint64(n))
		if n < 0 {
			v.Parts[0] = engine.Scalar{Bits: []uint64{0}, Undefined: []uint64{7}, Poison: true}
		}
		return v
	}
	pointer := engine.ScalarValue(ir.Ptr, []uint64{buffer, buffer + 5, global, global + 1, 0}[in.pointer])
	result, err := m.Call(t.Context(), p.Lowered.Module.Func("f"), number(in.a), number(in.b), pointer)
	if fault, ok := errors.AsType[*engine.Fault](err); ok && fault.Kind.IsUndefined() {
		return nil
	}
	if err != nil {
		return []string{err.Error()}
	}
	look()
	return append(seen, result.Value.Text())
}

// counterexample runs every input, and returns one on which the target does not refine the source.
func counterexample(t *testing.T, source, target *ir.Module) (input, bool) {
	var programs []*checked.Program
	for _, m := range []*ir.Module{source, target} {
		p, err := checked.New(m, checked.Options{StandIns: true})
		if err != nil {
			t.Fatal(err)
		}
		programs = append(programs, p)
	}
	for n := range 9 * 9 * 5 {
		in := input{n%9 - 1, n/9%9 - 1, n / 81}
		old := observe(t, programs[0], in)
		if old != nil && !slices.EqualFunc(old, observe(t, programs[1], in), func(x, y string) bool { return x == y || x == "poison" }) {
			return in, true
		}
	}
	return input{}, false
}

// pairs calls check with random functions and a mutant of each.
func pairs(t *testing.T, n int, check func(name string, source, target *ir.Module)) {
	first := uint64(testenv.Count("IRLAB_FIRST_SEED", 0))
	for seed := first; seed < first+uint64(n); seed++ {
		lines := randomFunction(seed)
		source := moduleOf(lines)
		if source == nil {
			t.Fatalf("seed %d does not verify:\n%s", seed, strings.Join(lines, "\n"))
		}
		for r := rand.New(rand.NewPCG(seed, 15)); ; {
			changed := mutant(r, lines)
			if target := moduleOf(changed); target != nil && !slices.Equal(changed, lines) {
				check(fmt.Sprint("seed ", seed), source, target)
				break
			}
		}
	}
}

func TestAgainstExhaustiveExecution(t *testing.T) {
	n := testenv.Count("IRLAB_MUTANTS", 150)
	if testing.Short() {
		n = 15
	}
	var wrong, right, proved, inductive int
	pairs(t, n, func(name string, source, target *ir.Module) {
		options := prove.Options{Solver: smt.Builtin, Budget: &smt.Budget{Steps: 1_500_000}, Unroll: 3}
		result, err := prove.Functions(t.Context(), source.Func("f"), target.Func("f"), options)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		in, differs := counterexample(t, source, target)
		if !differs {
			right++
		} else {
			wrong++
		}
		// %b counts the trips, unless the mutant has changed that.
		isWithinBound := in.b < result.Bound && strings.Contains(asm.Module(target), "%next = add i3 %i, 1\n  %more = icmp ult i3 %i, %b")
		if differs && (result.Outcome == prove.Proved || result.Outcome == prove.Bounded && isWithinBound) {
			t.Errorf("%s: a false proof (%+v), since they differ on %+v:\n%s\n%s", name, result, in, asm.Func(source.Func("f")), asm.Func(target.Func("f")))
		}
		if result.Outcome == prove.Proved {
			proved++
		}
		if result.Inductive {
			inductive++
		}
	})
	t.Logf("%d mutants are wrong; of the other %d, %d are proved, %d by induction", wrong, right, proved, inductive)
	if wrong == 0 || inductive == 0 || proved < right/2 {
		t.Errorf("too few of each kind for the test to mean much")
	}
}

// TestSolversAgree gives the queries of those proofs to the built-in solver and to the outside ones.
func TestSolversAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("starts other programs")
	}
	for _, name := range smt.OutsideNames() {
		t.Run(name, func(t *testing.T) {
			testenv.Tool(t, name)
			outside, err := smt.Outside(host.Host{}, name)
			if err != nil {
				t.Fatal(err)
			}
			answers := map[bool]int{}
			pairs(t, testenv.Count("IRLAB_QUERIES", 30), func(seed string, source, target *ir.Module) {
				options := prove.Options{Solver: smt.Builtin, Budget: &smt.Budget{Steps: 500_000}, Unroll: 1}
				options.Asked = func(purpose string, query *smt.Term) {
					ours, ourFailure := smt.Builtin(t.Context(), query, &smt.Budget{Steps: 500_000})
					theirs, failure := outside(t.Context(), query, &smt.Budget{Steps: 1_000_000})
					switch {
					case errors.Is(ourFailure, smt.ErrBudget), errors.Is(failure, smt.ErrBudget), query.IsZero():
					case ourFailure != nil || failure != nil || (ours == nil) != (theirs == nil):
						t.Errorf("%s, %s: built-in %v (%v), %s %v (%v)", seed, purpose, ours != nil, ourFailure, name, theirs != nil, failure)
					default:
						answers[ours != nil]++
					}
				}
				if _, err := prove.Functions(t.Context(), source.Func("f"), target.Func("f"), options); err != nil {
					t.Fatal(err)
				}
			})
			t.Logf("%d queries are satisfiable, and %d are not", answers[true], answers[false])
			if answers[true] == 0 || answers[false] == 0 {
				t.Errorf("both answers should have come up")
			}
		})
	}
}
