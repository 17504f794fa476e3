package enginetest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
)

// Arrays runs generated programs full of loops over arrays, as clang's -O2 and -O3 leave them:
// vectorised, unrolled and with many induction variables, which is where back ends go wrong.
// The judge is the same C built without optimisation. IRLAB_ARRAYS says how many programs to try.
func Arrays(t *testing.T, run engine.Engine) {
	Slow(t)
	for seed := range testenv.Count("IRLAB_ARRAYS", 1) {
		dir := t.TempDir()
		source := filepath.Join(dir, "arrays.c")
		err := os.WriteFile(source, []byte(arrayProgram(uint64(seed))), 0o666)
		if err != nil {
			t.Fatal(err)
		}
		program := filepath.Join(dir, "arrays")
		testenv.Output(t, "", "clang-19", "-w", source, "-o", program)
		want := testenv.Output(t, "", program)
		for _, level := range []string{"-O2", "-O3"} {
			t.Run(fmt.Sprint("seed", seed, level), func(t *testing.T) {
				Expect(t, run, Compile(t, "clang-19", source, level), want)
			})
		}
	}
}

// arrayLoops are the bodies of the kernels. They work on the arrays a, b and c and the matrix m.
// $K and $J stand for small numbers. Values stay small or unsigned, so that none is undefined.
var arrayLoops = []string{
	"for (int i = 0; i < n; i++) a[i] = i * i % 7, b[i] = i * $K % 3;",
	"for (int i = 0; i <= n; i++) m[i][0] = m[0][i] = i * step;",
	"for (int i = 0; i < n; i++) c[i] = a[i] + b[n - 1 - i] / $K;",
	"for (int i = 0; i < n / 3; i++) c[3 * i] = a[i], c[3 * i + 1] = i * step, c[3 * i + 2] = b[i];",
	"for (int i = $K; i < n; i++) a[i] = a[i - $K] / 2 + b[i] / 2;",
	"for (int i = 0; i < n - $K; i++) a[i] = a[i + $K] / 2 + $J;",
	"for (int i = 0; i < n; i++) if (a[i] > b[i]) c[i] = a[i] - b[i];",
	"for (int i = 0; i < n; i++) c[i] = a[i] < b[i] ? a[i] : b[i];",
	"unsigned sum = 0; for (int i = 0; i < n; i++) sum += (unsigned)(long)a[i] * (unsigned)(long)b[i]; c[$K] = sum % 100;",
	"int at = 0; for (int i = 0; i < n; i++) if (a[i] > a[at]) at = i; c[$J] = at;",
	"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) m[i][j] = m[j][i] / 2 + a[j] / $K;",
	"for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) m[i][j] = m[i - 1][j] / 4 + m[i][j - 1] / 4 + (a[i] != b[j]);",
	"for (int i = n - 1; i >= 0; i -= $J) b[i] = c[(unsigned)(long)a[i] % n];",
}

// arrayProgram returns C in which each kernel is a function, followed by a checksum of its arrays.
func arrayProgram(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	types := []string{"char", "unsigned char", "short", "int", "unsigned", "long", "float", "double"}
	var text, calls strings.Builder
	text.WriteString(`#include <stdio.h>
int n = 100, step = 3;
__attribute__((optnone, noinline)) unsigned checksum(void *p, long size) {
  unsigned sum = 0;
  while (size--) sum = sum * 31 + ((unsigned char *)p)[size];
  return sum;
}
`)
	for kernel := range 2 * len(arrayLoops) {
		element := types[random.IntN(len(types))]
		if kernel < len(arrayLoops) {
			element = "char" // the most lanes
		}
		numbers := strings.NewReplacer("$K", fmt.Sprint(1+random.IntN(9)), "$J", fmt.Sprint(1+random.IntN(4)))
		fmt.Fprintf(&text, `__attribute__((noinline)) void kernel%d(void) {
  static %s a[101], b[101], c[101], m[101][101];
  for (int i = 0; i < n; i++) a[i] = i * %d %% 50, b[i] = (i ^ %d) %% 40;
  { %s }
  printf("%[1]d %%u %%u %%u %%u\n", checksum(a, sizeof a), checksum(b, sizeof b), checksum(c, sizeof c), checksum(m, sizeof m));
}
`, kernel, element, 1+random.IntN(20), random.IntN(64), numbers.Replace(arrayLoops[kernel%len(arrayLoops)]))
		fmt.Fprintf(&calls, "  kernel%d();\n", kernel)
	}
	return text.String() + "int main(void) {\n" + calls.String() + "}\n"
}

// Slow skips, under -short, a test that starts other programs or takes long.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}
