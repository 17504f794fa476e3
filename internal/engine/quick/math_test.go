package quick

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine/enginetest"
)

// This counts the random arguments on which a direct call, which tries math.ll first, differs in
// its result or in errno from a call through a pointer, which goes straight to the library.
const compareWithLibrary = `
declare TYPE @NAME(PARAMETERS)
declare double @drand48()
declare ptr @__errno_location()
declare i32 @printf(ptr, ...)
@format = constant [3 x i8] c"%d\00"
@library = global ptr @NAME

define TYPE @random(double %least, double %range) {
  %unit = call double @drand48()
  %part = fmul double %unit, %range
  %x = fadd double %least, %part
  %cut = CONVERT double %x to TYPE
  ret TYPE %cut
}

define i32 @main() {
entry:
  %errno = call ptr @__errno_location()
  %library = load ptr, ptr @library
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wrong = phi i32 [ 0, %entry ], [ %wrong.next, %loop ]
  %x = call TYPE @random(XRANGE)
  %y = call TYPE @random(YRANGE)
  store i32 0, ptr %errno
  %got = call TYPE @NAME(ARGUMENTS)
  %got.errno = load i32, ptr %errno
  store i32 0, ptr %errno
  %want = call TYPE %library(ARGUMENTS)
  %want.errno = load i32, ptr %errno
  %got.bits = bitcast TYPE %got to BITS
  %want.bits = bitcast TYPE %want to BITS
  %result.differs = icmp ne BITS %got.bits, %want.bits
  %errno.differs = icmp ne i32 %got.errno, %want.errno
  %differs = or i1 %result.differs, %errno.differs
  %one = zext i1 %differs to i32
  %wrong.next = add i32 %wrong, %one
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, COUNT
  br i1 %more, label %loop, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %wrong.next)
  ret i32 0
}`

type interval struct{ least, most float64 }

func (i interval) String() string {
	return fmt.Sprintf("double 0x%016X, double 0x%016X", math.Float64bits(i.least), math.Float64bits(i.most-i.least))
}

func TestMathGivesTheLibrarysBits(t *testing.T) {
	angles := []interval{{-7, 7}, {-1e-4, 1e-4}, {math.Pi - 1e-6, math.Pi + 1e-6}, {-2e6, 2e6}, {0, 0}}
	positives := []interval{{-1, 3}, {0.99, 1.01}, {1 - 1e-12, 1 + 1e-12}, {0, 1e300}, {0, 1e-307}, {1, 1}}
	for _, c := range []struct {
		name   string
		xs, ys []interval
	}{
		{name: "exp", xs: []interval{{-1, 1}, {-1e-9, 1e-9}, {-800, 800}, {math.Inf(-1), 0}}},
		{name: "log", xs: positives},
		{name: "sin", xs: angles},
		{name: "cos", xs: angles},
		{name: "pow", xs: positives, ys: []interval{{-2, 2}, {-900, 900}, {0, 1e14}, {2, 2}, {0, 0}}},
	} {
		parameters, arguments := "TYPE, TYPE", "TYPE %x, TYPE %y"
		if c.ys == nil {
			parameters, arguments = "TYPE", "TYPE %x"
			c.ys = []interval{{}}
		}
		if testing.Short() {
			c.xs, c.ys = c.xs[:1], c.ys[:1]
		}
		for _, x := range c.xs {
			for _, y := range c.ys {
				text := strings.NewReplacer("PARAMETERS", parameters, "ARGUMENTS", arguments, "XRANGE", x.String(), "YRANGE", y.String(),
					"COUNT", fmt.Sprint(testenv.Count("IRLAB_MATH_CALLS", 10_000))).Replace(compareWithLibrary)
				t.Run(fmt.Sprint(c.name, x.least, x.most, y.most), func(t *testing.T) {
					enginetest.Expect(t, Run, strings.NewReplacer("NAME", c.name, "TYPE", "double", "BITS", "i64", "CONVERT", "bitcast").Replace(text), "0")
					enginetest.Expect(t, Run, strings.NewReplacer("NAME", c.name+"f", "TYPE", "float", "BITS", "i32", "CONVERT", "fptrunc").Replace(text), "0")
				})
			}
		}
	}
}
