package verify_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

// optVerdict returns what opt-22 has against a text, or "".
func optVerdict(t *testing.T, text string) string {
	if testing.Short() {
		t.Skip("starts opt")
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "opt-22"), "-disable-output", "-disable-symbolication")
	cmd.Stdin = strings.NewReader(text)
	if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "ignoring") {
		return "refused: " + string(out[:min(len(out), 300)])
	}
	return ""
}

func ourVerdict(text string) error {
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		return err
	}
	return verify.Strict(m)
}

var (
	tokens   = regexp.MustCompile(`[%@!]?[-\w.]+`)
	families = [][]string{
		strings.Fields("i1 i8 i32 i64 float double ptr void label %pair"),
		strings.Fields("add sub mul sdiv udiv shl and or fadd fmul"),
		strings.Fields("trunc zext sext fpext fptrunc bitcast ptrtoint inttoptr sitofp"),
		strings.Fields("internal private external common weak extern_weak appending dso_local hidden"),
		strings.Fields("noundef signext zeroext noalias nounwind nonnull readonly returned noinline optnone"),
		strings.Fields("nsw nuw fast exact inbounds volatile"),
		strings.Fields("0 1 2 -1 0.5 null undef true zeroinitializer"),
		strings.Fields("unordered monotonic acquire release acq_rel seq_cst"),
	}
)

// mutate makes one slip of the kind that people make, and returns the text and the changed line.
func mutate(r *rand.Rand, text string) (mutant, line string) {
	lines := strings.Split(text, "\n")
	i := r.IntN(len(lines) - 1)
	line = lines[i]
	places := tokens.FindAllStringIndex(line, -1)
	switch choice := r.IntN(12); {
	case choice == 0 || places == nil:
		lines[i] = ""
	case choice == 1:
		lines = slices.Insert(slices.Delete(lines, i, i+1), max(0, min(i+r.IntN(13)-6, len(lines)-2)), line)
	default:
		at := places[r.IntN(len(places))]
		old := line[at[0]:at[1]]
		near := tokens.FindAllString(strings.Join(lines[max(0, i-12):min(len(lines), i+12)], " "), -1)
		choices := slices.DeleteFunc(near, func(word string) bool { return word[0] != old[0] })
		for _, family := range families {
			if slices.Contains(family, old) {
				choices = family
			}
		}
		if word := choices[r.IntN(len(choices))]; choice == 2 {
			lines[i] = strings.ReplaceAll(line, old, word)
		} else {
			lines[i] = line[:at[0]] + word + line[at[1]:]
		}
		line = lines[i]
	}
	return strings.Join(lines, "\n"), line
}

// IRLAB_MUTANTS sets how many mutants are tried.
func TestAgreesWithOptOnMutants(t *testing.T) {
	n, err := strconv.Atoi(os.Getenv("IRLAB_MUTANTS"))
	if err != nil {
		n = 100
	}
	seed, err := os.ReadFile("testdata/seed.ll")
	if err != nil {
		t.Fatal(err)
	}
	r, tried, refused := rand.New(rand.NewPCG(1, 2)), map[string]bool{}, 0
	for len(tried) < n {
		text, line := mutate(r, string(seed))
		if tried[text] {
			continue
		}
		tried[text] = true
		ours, theirs := ourVerdict(text), optVerdict(t, text)
		// We read a constant above the definition of its type, and refuse a va_arg that gives a label.
		deliberate := ours == nil && strings.Contains(theirs, "wrong # elements") || strings.HasSuffix(line, "%1, label")
		if (ours == nil) != (theirs == "") && !deliberate {
			t.Errorf("after a change to %q\nwe say: %v\nopt says: %s", line, ours, theirs)
		}
		if ours != nil {
			refused++
		}
	}
	if t.Logf("%d of %d mutants are invalid", refused, n); refused == 0 || refused == n {
		t.Error("the mutants should be of both kinds")
	}
}
