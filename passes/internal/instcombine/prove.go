package instcombine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/refine"
)

// This file proves rules, in the manner of Lopes, Menendez, Nagarakatte and Regehr, "Provably correct
// peephole optimizations with Alive" (2015). A rule at given widths is two functions, and check must
// prove that the second refines the first.
//
// A user's rule is proved twice. Before the pass starts, it is proved for all its constants at the
// usual widths, as far as the solver gets, which catches a wrong rule even if nothing matches it. And
// before each use it is proved for that use's own widths and constants, unless the first proof covers them.

// usualWidths are those at which a rule is tried before any use.
var usualWidths = []int{1, 4, 8, 16, 32, 64}

// generalSteps is the solver's budget for a rule with all its constants at once. It is small, because a
// product or quotient of two wide unknowns is out of reach on any budget, and each use gets a proof of its own.
const generalSteps = refine.DefaultSteps / 40

// proofs remembers which claims have been proved, and which the solver gave up on.
type proofs struct {
	rules  []*rule
	known  map[string]bool
	failed map[string]int64 // the budget that was not enough
}

func load(text *diag.Source) (*ruleSet, error) {
	rules, err := parseRules(text)
	if err != nil {
		return nil, err
	}
	if len(rules) == 0 {
		return nil, diag.Errorf(diag.Pos{}, "%s has no rule", text.Name).WithHint("a rule looks like this: add x, 0 => x")
	}
	set := newRuleSet(rules)
	set.proofs = &proofs{rules: rules, known: map[string]bool{}, failed: map[string]int64{}}
	return set, nil
}

// proveAll returns an error for the first rule that is wrong.
func (p *proofs) proveAll(ctx context.Context) error {
	for _, r := range p.rules {
		for _, w := range r.widthChoices(usualWidths) {
			proved, err := p.prove(ctx, r, w, nil, generalSteps)
			if err != nil {
				return err
			}
			if !proved { // wider ones are harder still
				break
			}
		}
	}
	return nil
}

// ofUse proves a rule for one match.
func (p *proofs) ofUse(ctx context.Context, m *match) (proved bool, err error) {
	if p.known[claimKey(m.rule, m.widths, nil)] {
		return true, nil
	}
	constants := map[string]ir.Value{}
	for _, e := range m.leaves {
		if e.kind == constant {
			constants[e.name] = m.values[e.name]
		}
	}
	return p.prove(ctx, m.rule, m.widths, constants, refine.DefaultSteps)
}

// widthChoices returns the ways to give a rule's types some widths, the narrowest first.
func (r *rule) widthChoices(candidates []int) []widths {
	all := []widths{r.fixedWidths()}
	for i, t := range r.types {
		if t.fixed != 0 {
			continue
		}
		var longer []widths
		for _, w := range all {
			for _, width := range candidates {
				next := slices.Clone(w)
				next[i] = width
				longer = append(longer, next)
			}
		}
		all = longer
	}
	all = slices.DeleteFunc(all, func(w widths) bool { return !r.existsAt(w) })
	slices.SortStableFunc(all, func(a, b widths) int { return slices.Max(a) - slices.Max(b) })
	return all
}

func claimKey(r *rule, w widths, constants map[string]ir.Value) string {
	key := fmt.Sprint(r.text, w)
	for _, e := range r.leaves {
		if c := constants[e.name]; c != nil {
			key += " " + asm.Operand(c)
		}
	}
	return key
}

// prove returns an error, with a counterexample, if the rule is wrong at some widths. The constants
// that are not given may be any.
func (p *proofs) prove(ctx context.Context, r *rule, w widths, constants map[string]ir.Value, steps int64) (proved bool, err error) {
	key := claimKey(r, w, constants)
	if p.known[key] || p.failed[key] >= steps {
		return p.known[key], nil
	}
	reports, err := refine.Modules(ctx, r.side(r.pattern, w, constants), r.side(r.replacement, w, constants), refine.Options{Func: "@rule", Steps: steps})
	if err != nil {
		return false, err
	}
	if d := reports[0].Difference; d != nil {
		return false, r.refuted(w, constants, d)
	}
	p.known[key] = reports[0].Verdict == refine.Proved
	if !p.known[key] {
		p.failed[key] = steps
	}
	return p.known[key], nil
}

// side returns a module whose function @rule computes the pattern or the replacement. Where the
// condition does not hold, the function is undefined, so that nothing is claimed.
func (r *rule) side(e *expr, w widths, constants map[string]ir.Value) string {
	m := &match{rule: r, layout: ir.NewModule().Layout(), widths: w, values: map[string]ir.Value{}, symbolic: true}
	var params []string
	var body strings.Builder
	var tested []*expr
	for _, each := range r.leaves {
		t := w.typeOf(each)
		m.values[each.name] = ir.NewParam(t, each.name)
		switch {
		case constants[each.name] != nil:
			m.values[each.name] = constants[each.name]
		case each.kind == constant:
			params = append(params, fmt.Sprintf("%s noundef %%%s", t, each.name))
		case r.condition.mentions(each.name) > 0:
			// Known bits hold only if the value is not poison. So the condition is about its bits, and it may be poison besides.
			params = append(params, fmt.Sprintf("%s noundef %%%s, i1 noundef %%%[2]s-is-poison", t, each.name))
			tested = append(tested, each)
		default:
			params = append(params, fmt.Sprintf("%s %%%s", t, each.name))
		}
	}
	count := 0
	declarations := map[string]string{}
	write := func(e *expr) string {
		v, made := m.build(e)
		for _, in := range made {
			count++
			in.WithName(fmt.Sprint("part-", count))
			if f := in.Callee(); f != nil {
				declarations[f.Name()] = "declare " + strings.Replace(f.Sig.String(), " (", " @"+f.Name()+"(", 1)
			}
			fmt.Fprintln(&body, asm.Brief(in))
		}
		return asm.Operand(v)
	}
	if r.condition != nil {
		fmt.Fprintf(&body, "br i1 %s, label %%it-holds, label %%no-claim\nno-claim:\nunreachable\nit-holds:\n", write(r.condition))
	}
	for _, each := range tested {
		t := w.typeOf(each)
		fmt.Fprintf(&body, "%%%s-or-poison = select i1 %%%[1]s-is-poison, %s poison, %[2]s %%%[1]s\n", each.name, t)
		m.values[each.name] = ir.NewParam(t, each.name+"-or-poison")
	}
	result := write(e)
	text := fmt.Sprintf("define %s @rule(%s) {\n%sret %[1]s %[4]s\n}\n", w.typeOf(e), strings.Join(params, ", "), &body, result)
	return text + strings.Join(slices.Sorted(maps.Values(declarations)), "\n")
}

// refuted words a counterexample in the rule's own names.
func (r *rule) refuted(w widths, constants map[string]ir.Value, d *refine.Difference) error {
	_, list, _ := strings.Cut(strings.TrimSuffix(d.Call, ")"), "(")
	args := strings.Split(list, ", ")
	var given []string
	for _, e := range r.leaves {
		var value string
		if c := constants[e.name]; c != nil {
			value = asm.Operand(c)
		} else {
			value = args[0]
			args = args[1:]
		}
		if r.condition.mentions(e.name) > 0 {
			if strings.HasSuffix(args[0], "true") {
				value = "poison"
			}
			args = args[1:]
		}
		t := w.typeOf(e).String()
		given = append(given, fmt.Sprintf("%s = %s %s", e.name, t, strings.TrimPrefix(value, t+" ")))
	}
	err := diag.Errorf(r.pos, "%s is wrong for %s", r.title(), strings.Join(given, ", "))
	err.Notes = []string{"the pattern: " + d.Before, "the replacement: " + d.After}
	return err
}
