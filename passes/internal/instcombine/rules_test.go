package instcombine

import (
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/refine"
)

// TestBuiltinRulesAreProved proves each rule, for all its constants, at every choice of narrow widths.
// At the wide ones the solver may give up on a multiplication or a division, but must refute nothing.
// IRLAB_RULE_WIDTHS=64 tries those too.
func TestBuiltinRulesAreProved(t *testing.T) {
	rules, err := parseRules(&diag.Source{Name: "builtin.rules", Text: builtinText})
	if err != nil {
		t.Fatal(err)
	}
	candidates := []int{1, 3, 6}
	for width := 8; width <= testenv.Count("IRLAB_RULE_WIDTHS", 0); width *= 2 {
		candidates = append(candidates, width)
	}
	p := &proofs{known: map[string]bool{}, failed: map[string]int64{}}
	claims := 0
	undecided := 0
	for _, r := range rules {
		choices := r.widthChoices(candidates)
		if len(choices) == 0 { // it names a wider type
			choices = r.widthChoices([]int{16, 32, 64})
		}
		if testing.Short() {
			choices = choices[:min(len(choices), 1)]
		}
		someProved := false
		for _, w := range choices {
			proved, err := p.prove(t.Context(), r, w, nil, refine.DefaultSteps)
			if err != nil {
				t.Errorf("%s: %v", r.text, err)
				break
			}
			claims++
			someProved = someProved || proved
			if !proved {
				undecided++
				t.Logf("undecided at %v: %s", w, r.text)
				break
			}
		}
		if !someProved {
			t.Errorf("%s is proved at no width", r.text)
		}
	}
	t.Logf("%d rules, %d claims, %d undecided", len(rules), claims, undecided)
}

func TestWrongRulesAreRefuted(t *testing.T) {
	for text, want := range map[string]string{
		"sdiv x, C => ashr x, log2(C) if power_of_two(C)": "is wrong for x = i4 ",
		"add x, y => add nsw x, y":                        "poison",
		"select c, x, false => and c, x":                  "x = i1 poison",
		"and x, 255 => x":                                 "x = i16 ",
		"mul x, C => shl x, log2(C)":                      "C = i1 false",
		"select c, x, false => and c, x if x == x":        "x = i1 poison",
		"and x, C => x if x & C == 0":                     "is wrong",
		"sub i32 x, y => sub y, x":                        "x = i32 ",
		"lshr (shl x, y), y => udiv x, y":                 "is wrong",
	} {
		set, err := load(&diag.Source{Name: "rule", Text: text})
		if err == nil {
			err = set.proofs.proveAll(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestMistakesInRules(t *testing.T) {
	for text, want := range map[string]string{
		"add x, 0":                           "rule:1:9: => is missing here",
		"add x 0 => x":                       "no operation named x",
		"\n\nmull x, 1 => x":                 "did you mean mul?",
		"fadd x, 0 => x":                     "no operation named fadd",
		"add x, 0 => y":                      "rule:1:13: y is not in the pattern",
		"x => x":                             "a pattern must be an operation",
		"add exact x, 0 => x":                "cannot be exact",
		"icmp x, 0 => x":                     "needs a predicate",
		"icmp eq i32 x, 0 => x":              "this is an i32, and an i1 is needed",
		"{add,sub} x, 0 => {x,x,x}":          "need 2 choices",
		"mul x, y => x if power_of_two(y)":   "takes only constants",
		"add x, 0 => zext (trunc x)":         "does not decide the type",
		"add x, 0 => x x":                    "no operation named x",
		"add (x, 0 => x":                     ") is missing",
		"add\u00a0x, 0 => x":                 "a no-break space",
		"add x, 0 \u21d2 x":                  "an arrow character",
		"# mine\nadd x, 0 => x":              "a comment begins with a semicolon",
		"; only a comment":                   "has no rule",
		strings.Repeat("(", 1000) + "x => x": "more than 200",
	} {
		if _, err := load(&diag.Source{Name: "rule", Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func TestSpellingsOfOneRule(t *testing.T) {
	var want string
	for _, text := range []string{
		"mul i32 x, 8 => shl x, 3",
		"times-eight:\tMUL I32 %x , 0x8  =>  SHL i32 %x, 3 ; a reason",
		"```\ni32 x * 8 => x << 3\n```",
		"mul(i32 x, 8) => shl(x, 3)",
	} {
		set, err := load(&diag.Source{Name: "rule", Text: text})
		if err != nil {
			t.Fatal(err)
		}
		r := set.proofs.rules[0]
		got := r.side(r.pattern, r.fixedWidths(), nil) + r.side(r.replacement, r.fixedWidths(), nil)
		if want == "" {
			want = got
		}
		if got != want {
			t.Errorf("%s is read as\n%s", text, got)
		}
	}
}
