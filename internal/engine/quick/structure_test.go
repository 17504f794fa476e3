package quick

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/enginetest"
)

// tangle returns a function whose blocks jump anywhere. Each mixes its number into a hash, which
// chooses the way on and is returned when a count runs out. Both travel in phis.
func tangle(r *rand.Rand, blocks int) string {
	ends, preds := make([]string, blocks), make([][]int, blocks)
	for i := range blocks {
		target := func() string {
			to := r.IntN(blocks)
			if r.IntN(2) == 0 {
				to = min(i+1+r.IntN(2), blocks-1)
			}
			preds[to] = append(preds[to], i)
			return fmt.Sprintf("label %%b%d", to)
		}
		switch r.IntN(4) {
		case 0:
			ends[i] = "br " + target()
		case 1:
			width, step := []int{8, 32, 64, 128}[r.IntN(4)], 1+r.IntN(2)*r.IntN(9)
			ends[i] = fmt.Sprintf("%%w%d = zext i4 %%low%[1]d to i%d\nswitch i%[2]d %%w%[1]d, %[3]s [", i, width, target())
			for value := range r.IntN(9) {
				ends[i] += fmt.Sprintf(" i%d %d, %s", width, 1+value*step, target())
			}
			ends[i] += " ]"
		default:
			ends[i] = fmt.Sprintf("%%c%d = icmp ult i4 %%low%[1]d, 7\nbr i1 %%c%[1]d, %s, %s", i, target(), target())
		}
	}
	var b strings.Builder
	b.WriteString("define i32 @main() {\nentry:\nbr label %b0\n")
	for i, end := range ends {
		var hashes, counts []string
		if i == 0 {
			hashes, counts = []string{"[1, %entry]"}, []string{"[300, %entry]"}
		}
		for _, p := range preds[i] {
			hashes, counts = append(hashes, fmt.Sprintf("[%%h%d, %%go%[1]d]", p)), append(counts, fmt.Sprintf("[%%n%d, %%go%[1]d]", p))
		}
		fmt.Fprintf(&b, "b%d:\n", i)
		if len(hashes) == 0 {
			fmt.Fprintf(&b, "%%hin%d = add i32 0, 0\n%%nin%[1]d = add i32 0, 0\n", i)
		} else {
			fmt.Fprintf(&b, "%%hin%d = phi i32 %s\n%%nin%[1]d = phi i32 %[3]s\n", i, strings.Join(hashes, ", "), strings.Join(counts, ", "))
		}
		b.WriteString(strings.ReplaceAll(`%m# = mul i32 %hin#, 1664525
%h# = add i32 %m#, 1#
%top# = lshr i32 %h#, 20
%low# = trunc i32 %top# to i4
%n# = sub i32 %nin#, 1
%done# = icmp eq i32 %n#, 0
br i1 %done#, label %out#, label %go#
out#:
ret i32 %h#
go#:
`, "#", fmt.Sprint(i)) + end + "\n")
	}
	return b.String() + "}\n"
}

func TestAnyControlFlow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	rounds := 400
	if testing.Short() {
		rounds = 25
	}
	for i := range rounds {
		text := tangle(r, 1+i%25)
		m := enginetest.Parse(t, text)
		want, err := checked.Run(t.Context(), m, engine.Call{}, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		options := engine.Options{MaxSteps: uint64(i%2) << 40} // which changes how loops are emitted
		got, err := Run(t.Context(), m, engine.Call{}, options)
		if err != nil || got.Status != want.Status || options.MaxSteps > 0 && got.Steps != want.Steps {
			t.Fatalf("got %d in %d steps, %v; want %d in %d from\n%s", got.Status, got.Steps, err, want.Status, want.Steps, text)
		}
	}
}

func TestHeapBlocksAreAlignedAndApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newMemory(1 << 28)
		defer m.release()
		sizes := map[uint64]uint64{}
		var blocks []uint64
		for range 100 {
			size := rapid.Uint64Range(0, 300_000).Draw(t, "size")
			align, p := uint64(16)<<rapid.IntRange(0, 14).Draw(t, "align"), uint64(0)
			switch action := rapid.IntRange(0, 4).Draw(t, "action"); {
			case action < 2 && len(blocks) > 0:
				i := rapid.IntRange(0, len(blocks)-1).Draw(t, "block")
				old := blocks[i]
				blocks = append(blocks[:i], blocks[i+1:]...)
				delete(sizes, old)
				if align = 16; action == 0 {
					p = m.resize(old, size)
				}
				if p == 0 {
					m.free(old)
					continue
				}
				blocks = append(blocks, p)
			case action == 2:
				p = m.allocStatic(size, align)
			default:
				p = m.alloc(size, align)
				blocks = append(blocks, p)
			}
			if p < nullSize+m.stack || p%align != 0 || p+size > nullSize+m.size() {
				t.Fatalf("%d bytes aligned to %d are at %#x", size, align, p)
			}
			for q, n := range sizes {
				if p-q < n || q-p < size {
					t.Fatalf("%d bytes at %#x overlap %d at %#x", size, p, n, q)
				}
			}
			sizes[p] = max(size, 1)
		}
	})
}
