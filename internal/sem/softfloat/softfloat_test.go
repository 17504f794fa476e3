package softfloat

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
)

// random favours what is hard: the ends of the range, near neighbours, and long runs of equal bits.
func random(r *rand.Rand, f Format) Bits {
	n := number{class: Normal, neg: r.IntN(2) == 0, exp: r.IntN(8) - 4, mant: Bits{r.Uint64(), r.Uint64()}}
	switch r.IntN(4) {
	case 0:
		n.mant = n.mant.shr(r.IntN(128)).shl(r.IntN(128))
	case 1:
		n.mant = Bits{}.sub(Bits{Lo: 1}.shl(r.IntN(128)))
	}
	n.mant.Hi |= top
	switch r.IntN(12) {
	case 0:
		n.class = Class(r.IntN(3))
	case 1:
		n.exp += f.MaxExp()
	case 2:
		n.exp -= f.MaxExp() + r.IntN(f.Precision())
	case 3, 4, 5:
		n.exp = r.IntN(260) - 130
	}
	return f.pack(n)
}

type result struct {
	name   string
	format Format
	bits   Bits
}

func results(f Format, a, b, c Bits) []result {
	nearest, _ := f.RemQuo(a, b)
	wide := new(big.Int).Lsh(big.NewInt(int64(b.Lo)), 64)
	truncated, _ := f.Int64(a)
	all := []result{
		{"add", f, f.Add(a, b)}, {"sub", f, f.Sub(a, b)}, {"mul", f, f.Mul(a, b)}, {"div", f, f.Div(a, b)},
		{"rem", f, f.Rem(a, b)}, {"remquo", f, nearest}, {"fma", f, f.FMA(a, b, c)}, {"sqrt", f, f.Sqrt(a)},
	}
	for mode := range Up + 1 {
		all = append(all, result{fmt.Sprint("round ", mode), f, f.Round(a, mode)})
	}
	all = append(all, result{"nextafter", f, f.NextAfter(a, b)}, result{"ldexp", f, f.Ldexp(a, int(int8(b.Lo)))},
		result{"int64", f, f.FromInt64(int64(a.Lo))}, result{"uint64", f, f.FromUint64(a.Lo)},
		result{"int128", f, f.FromInt(wide.Add(wide, new(big.Int).SetUint64(a.Lo)))})
	for _, to := range []Format{Half, Single, Double, X87, Quad} {
		all = append(all, result{"convert", to, f.Convert(a, to)})
	}
	return append(all, result{"compare", Quad, Bits{Lo: uint64(f.Compare(a, b))}}, result{"truncate", Quad, Bits{Lo: uint64(truncated)}})
}

func TestAgainstGCC(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the judge is gcc on x86-64")
	}
	oracle := filepath.Join(t.TempDir(), "oracle")
	testenv.Output(t, "", "gcc", "-w", "testdata/oracle.c", "-o", oracle, "-lm")
	r := rand.New(rand.NewPCG(1, 2))
	var in strings.Builder
	var ours [][]result
	for _, f := range []Format{Single, Double, X87, Quad} {
		for range 5000 {
			a, b, c := random(r, f), random(r, f), random(r, f)
			if r.IntN(8) == 0 {
				c = f.Neg(f.Mul(a, b))
			}
			fmt.Fprintf(&in, "%d %x %x %x %x %x %x\n", f, a.Lo, a.Hi, b.Lo, b.Hi, c.Lo, c.Hi)
			ours = append(ours, results(f, a, b, c))
		}
	}
	inputs, failures := strings.Split(in.String(), "\n"), 0
	lines := strings.Split(testenv.Output(t, in.String(), oracle), "\n")
	for i, all := range ours {
		fields := strings.Fields(lines[i])
		for j, got := range all {
			var want Bits
			if _, err := fmt.Sscanf(fields[j], "%x:%x", &want.Hi, &want.Lo); err != nil {
				t.Fatal(err)
			}
			if got.bits != want && (!got.format.IsNaN(got.bits) || !got.format.IsNaN(want)) {
				t.Errorf("%s of %s = %x, want %x", got.name, inputs[i], got.bits, want)
				if failures++; failures == 10 {
					t.FailNow()
				}
			}
		}
	}
}

func TestAgainstGo(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		a, b := random(r, Double), random(r, Double)
		x, y := math.Float64frombits(a.Lo), math.Float64frombits(b.Lo)
		got := []Bits{Double.Add(a, b), Double.Mul(a, b), Double.Div(a, b), Double.Sqrt(a), Double.Round(a, Down)}
		for i, want := range []float64{x + y, x * y, x / y, math.Sqrt(x), math.Floor(x)} {
			if got[i].Lo != math.Float64bits(want) && (!math.IsNaN(want) || !Double.IsNaN(got[i])) {
				t.Fatalf("operation %d on %x and %x = %x, want %x", i, x, y, got[i].Lo, want)
			}
		}
	}
}

func TestSixteenBitFormatsSurviveWidening(t *testing.T) {
	for _, f := range []Format{Half, BFloat} {
		for i := range uint64(1 << 16) {
			a := Bits{Lo: i}
			if f.IsNaN(a) {
				continue
			}
			wide := f.Convert(a, Single)
			if Single.Convert(wide, f) != a || f.FromBig(f.Big(a)) != a || f == BFloat && wide.Lo != i<<16 {
				t.Fatalf("format %d: %#x widens to %#x", f, i, wide.Lo)
			}
		}
	}
}

func TestIntegerRanges(t *testing.T) {
	for _, c := range []struct {
		x                float64
		signed, unsigned bool
	}{{-0.9, true, true}, {-1, true, false}, {-0x1p63, true, false}, {0x1p63, false, true}, {0x1p64, false, false}, {math.NaN(), false, false}} {
		_, signed := X87.Int64(X87.FromFloat64(c.x))
		_, unsigned := X87.Uint64(X87.FromFloat64(c.x))
		if signed != c.signed || unsigned != c.unsigned {
			t.Errorf("%g fits int64: %v, uint64: %v", c.x, signed, unsigned)
		}
	}
}

func BenchmarkX87(b *testing.B) {
	x, y := X87.FromFloat64(math.Pi), X87.FromFloat64(math.E)
	for name, op := range map[string]func(a, b Bits) Bits{"add": X87.Add, "mul": X87.Mul, "div": X87.Div} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				op(x, y)
			}
		})
	}
}
