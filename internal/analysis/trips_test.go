package analysis

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

func parseFunc(t *testing.T, text string) *ir.Func {
	t.Helper()
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return m.Func("f")
}

// A counted is a loop over an i8, which is small enough to run.
type counted struct {
	start, step       int8
	bound             int
	pred              ir.Predicate
	ext               string // "", "sext" or "zext"
	stepped, inMemory bool
}

func (c counted) text() string {
	tested := "%i"
	typ := "i8"
	if c.stepped {
		tested = "%next"
	}
	lines := []string{"define void @f() {", "entry:", "%slot = alloca i8", fmt.Sprintf("store i8 %d, ptr %%slot", c.start), "br label %loop", "loop:"}
	if c.inMemory {
		lines = append(lines, "%i = load i8, ptr %slot", fmt.Sprintf("%%stored = add i8 %%i, %d", c.step), "store i8 %stored, ptr %slot", "%next = load i8, ptr %slot")
	} else {
		lines = append(lines, fmt.Sprintf("%%i = phi i8 [%d, %%entry], [%%next, %%loop]", c.start), fmt.Sprint("%next = add i8 %i, ", c.step))
	}
	if c.ext != "" {
		lines = append(lines, fmt.Sprintf("%%wide = %s i8 %s to i32", c.ext, tested))
		tested = "%wide"
		typ = "i32"
	}
	return strings.Join(append(lines, fmt.Sprintf("%%more = icmp %s %s %s, %d", c.pred, typ, tested, c.bound),
		"br i1 %more, label %loop, label %done", "done:", "ret void", "}"), "\n")
}

// run returns the number of trips, or -1 if the loop never ends.
func (c counted) run() int {
	i := c.start
	if c.stepped {
		i += c.step
	}
	for trips := 1; trips <= 256; trips, i = trips+1, i+c.step {
		x, y := int64(i), int64(c.bound)
		if c.ext == "zext" {
			x = int64(uint8(i))
		}
		if !c.pred.IsSigned() {
			x = int64(uint32(x))
			y = int64(uint32(y))
		}
		if ![]bool{x == y, x != y, x > y, x >= y, x < y, x <= y, x > y, x >= y, x < y, x <= y}[c.pred-ir.IntEQ] {
			return trips
		}
	}
	return -1
}

func TestTripCountsAgreeWithRunning(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	known := 0
	ending := 0
	for range 20_000 {
		c := counted{
			start: int8(r.Int()), step: int8(r.IntN(13) - 6), bound: int(int8(r.Int())), pred: ir.IntEQ + ir.Predicate(r.IntN(10)),
			ext: []string{"", "sext", "zext"}[r.IntN(3)], stepped: r.IntN(2) == 0, inMemory: r.IntN(2) == 0,
		}
		if c.ext != "" {
			c.bound *= 1 + r.IntN(2)
		}
		l := NewCFG(parseFunc(t, c.text())).Loops().All[0]
		want := c.run()
		if want < 0 && l.Ends() {
			t.Fatalf("%+v is said to end", c)
		} else if want > 0 {
			ending++
		}
		if got := l.TripCount(); got.Count != nil {
			known++
			if got.Count.Int64() != int64(want) || !got.Exact || got.Partial {
				t.Fatalf("%+v: %v trips, want %d", c, got, want)
			}
		}
	}
	if known < ending*2/3 {
		t.Errorf("only %d of %d trip counts were found", known, ending)
	}
}
