package enginetest

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	osexec "os/exec"
	"strings"
	"testing"
	"time"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
)

func lliWithin(t *testing.T, text string) (output string, finished bool) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	lli := osexec.CommandContext(ctx, testenv.Tool(t, "lli-19"), "-O0")
	lli.Stdin = strings.NewReader(text)
	out, err := lli.Output()
	if err != nil && ctx.Err() == nil {
		t.Fatalf("lli: %v", err)
	}
	return string(out), err == nil
}

// Operations compares each instruction and intrinsic with lli, on edge values and random ones.
func Operations(t *testing.T, run engine.Engine) {
	Slow(t)
	for _, typ := range []string{"i1", "i5", "i8", "i16", "i32", "i37", "i64", "i80", "i128", "i256", "float", "double", "x86_fp80", "fp128", "vectors"} {
		t.Run(typ, func(t *testing.T) {
			text := OperationsOn(typ)
			Expect(t, run, text, testenv.Output(t, text, "lli-19", "-O0"))
		})
	}
}

// A recipe computes %r, of type result, from %a, %b and %c. In both, $T stands for their type.
type recipe struct{ result, body string }

func recipes(result, pattern, names string) (list []recipe) {
	for name := range strings.FieldsSeq(names) {
		list = append(list, recipe{result, strings.ReplaceAll(pattern, "$N", name)})
	}
	return list
}

func integerRecipes(width int) (list []recipe) {
	add := func(result, pattern, names string) { list = append(list, recipes(result, pattern, names)...) }
	add("$T", "%r = $N $T %a, %b", "add sub mul and or xor")
	add("i1", "%r = icmp $N $T %a, %b", "eq ne ult ule ugt uge slt sle sgt sge")
	add("$T", "%r = call $T @llvm.$N.$T($T %a, $T %b)", "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat")
	add("$T", "%r = call $T @llvm.$N.$T($T %a, i1 false)", "abs ctlz cttz")
	add("$T", "%r = call $T @llvm.$N.$T($T %a)", "ctpop bitreverse")
	add("$T", "%r = call $T @llvm.$N.$T($T %a, $T %b, $T %c)", "fshl fshr")
	add("i8", "%r = call i8 @llvm.$N.i8.$T($T %a, $T %b)", "scmp ucmp")
	add("i300", "%r = $N $T %a to i300", "zext sext")
	add("i1", "%p = call {$T, i1} @llvm.$N.with.overflow.$T($T %a, $T %b)\n%r = extractvalue {$T, i1} %p, 1", "sadd uadd ssub usub smul umul")
	if width == 1 {
		return list
	}
	by := fmt.Sprintf("%%n = urem $T %%b, %d\n", width)
	add("$T", by+"%r = $N $T %a, %n", "shl lshr ashr")
	add("$T", by+"%r = call $T @llvm.$N.$T($T %a, $T %n)", "sshl.sat ushl.sat")
	add("$T", "%k = add $T %b, 1\n%bad = icmp ult $T %k, 2\n%d = select i1 %bad, $T 3, $T %b\n%r = $N $T %a, %d", "udiv sdiv urem srem")
	add("i3", "%r = $N $T %a to i3", "trunc")
	for _, float := range []string{"double", "x86_fp80"} {
		if width <= 128 {
			add(float, "%r = $N $T %a to "+float, "sitofp uitofp")
		}
	}
	if width <= 64 {
		add("float", "%r = $N $T %a to float", "sitofp uitofp")
		add("$T", "%p = alloca $T\nstore $T %a, ptr %p\n%old = atomicrmw $N ptr %p, $T %b seq_cst\n%r = load $T, ptr %p",
			map[bool]string{true: "xchg nand max umin uinc_wrap udec_wrap"}[width >= 8 && width&(width-1) == 0])
	}
	if width%16 == 0 {
		add("$T", "%r = call $T @llvm.$N.$T($T %a)", "bswap")
	}
	return list
}

func floatRecipes(typ string) (list []recipe) {
	add := func(result, pattern, names string) { list = append(list, recipes(result, pattern, names)...) }
	add("$T", "%r = $N $T %a, %b", "fadd fsub fmul fdiv")
	add("$T", "%r = $N $T %a", "fneg")
	add("i1", "%r = fcmp $N $T %a, %b", "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true")
	add("$T", "%r = call $T @llvm.$N($T %a)", "fabs")
	add("$T", "%r = call $T @llvm.$N($T %a, $T %b)", "copysign")
	add("i1", "%r = call i1 @llvm.is.fpclass($T %a, i32 $N)", "3 4 8 16 32 64 128 256 512 504")
	for _, to := range []string{"i8", "i32", "i64"} {
		add(to, "%r = call "+to+" @llvm.$N.sat($T %a)", "fptosi fptoui")
	}
	if typ == "fp128" { // lli would call the functions for x86's long double
		return append(list, recipe{"double", "%r = fptrunc fp128 %a to double"})
	}
	add("$T", "%r = $N $T %a, %b", "frem")
	add("$T", "%r = call $T @llvm.$N($T %a)", "sqrt floor ceil trunc round rint")
	add("$T", "%r = call $T @llvm.$N($T %a, $T %b, $T %c)", "fma")
	add("$T", "%m = call $T @llvm.$N($T %a, $T %b)\n%r = call $T @llvm.fabs($T %m)", "minnum maxnum") // of zeros, either
	add("fp128", "%r = $N $T %a to fp128", "fpext")
	if typ != "x86_fp80" {
		add("$T", "%r = call $T @llvm.$N($T %a, $T %b)", "minimum maximum")
	}
	if typ != "float" {
		add("float", "%r = $N $T %a to float", "fptrunc")
	}
	return list
}

// vectorRecipes work on an i128 seen as vectors.
func vectorRecipes() (list []recipe) {
	add := func(result, pattern, names string) {
		list = append(list, recipes(result, "%x = bitcast i128 %a to <8 x i16>\n%y = bitcast i128 %b to <8 x i16>\n"+
			"%m = icmp slt <8 x i16> %x, %y\n%p = alloca i128\nstore i128 %c, ptr %p\n%i = and i128 %c, 7\n"+pattern, names)...)
	}
	add("<8 x i16>", "%r = $N <8 x i16> %x, %y", "add mul xor")
	add("<8 x i16>", "%r = $N <8 x i1> %m, <8 x i16> %x, <8 x i16> %y", "select")
	add("i8", "%r = $N <8 x i1> %m to i8", "bitcast")
	add("<2 x i64>", "%r = $N <8 x i16> %x to <2 x i64>", "bitcast")
	add("i16", "%r = $N <8 x i16> %x, i128 %i", "extractelement")
	add("<8 x i16>", "%r = $N <8 x i16> %x, i16 77, i128 %i", "insertelement")
	add("<4 x i16>", "%r = $N <8 x i16> %x, <8 x i16> %y, <4 x i32> <i32 15, i32 0, i32 8, i32 3>", "shufflevector")
	add("i16", "%r = call i16 @llvm.vector.reduce.$N(<8 x i16> %x)", "add mul and or xor smax smin umax umin")
	add("<8 x i16>", "%r = call <8 x i16> @llvm.vector.splice(<8 x i16> %x, <8 x i16> %y, i32 $N)", "0 3 -2")
	add("i16", "%r = call i16 @llvm.experimental.$N(<8 x i1> %m, i1 false)", "cttz.elts")
	add("i8", "%n = trunc i128 %i to i32\n%on = call <8 x i1> @llvm.$N(i32 %n, i32 6)\n%r = bitcast <8 x i1> %on to i8", "get.active.lane.mask")
	add("i128", "$N <8 x i1> %m, ptr %p\n%r = load i128, ptr %p", "store")
	add("<8 x i16>", "%bits = $N <8 x i1>, ptr %p\n%r = sext <8 x i1> %bits to <8 x i16>", "load")
	add("<8 x i16>", "%r = call <8 x i16> @llvm.masked.$N(ptr %p, i32 1, <8 x i1> %m, <8 x i16> %x)", "load")
	add("i128", "call void @llvm.masked.$N(<8 x i16> %x, ptr %p, i32 1, <8 x i1> %m)\n%r = load i128, ptr %p", "store")
	add("<8 x i16>", "%k = and <8 x i16> %x, splat (i16 7)\n%q = getelementptr i16, ptr %p, <8 x i16> %k\n"+
		"%r = call <8 x i16> @llvm.masked.$N(<8 x ptr> %q, i32 1, <8 x i1> %m, <8 x i16> %y)", "gather")
	return list
}

var widths = map[string]int{"float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "<8 x i16>": 128, "<2 x i64>": 128, "<4 x i16>": 64}

func widthOf(typ string) (width int) {
	if _, err := fmt.Sscanf(typ, "i%d", &width); err != nil {
		return widths[typ]
	}
	return width
}

// samples returns constants of a type: the edge values, and some random ones.
func samples(typ string) (list []string) {
	random := rand.New(rand.NewPCG(1, 2))
	if width := widthOf(typ); typ[0] == 'i' {
		top := new(big.Int).Lsh(big.NewInt(1), uint(width-1))
		list = []string{"0", "1", "-1", top.String(), new(big.Int).Sub(top, big.NewInt(1)).String()}
		for i := range 7 {
			bytes := make([]byte, 32)
			for j := range bytes {
				bytes[j] = byte(random.Uint32())
			}
			n := new(big.Int).SetBytes(bytes)
			list = append(list, n.Rsh(n, uint(256-max(width*(7-i)/7, 1))).String())
		}
		return list
	}
	return strings.Fields("0.0 -0.0 1.0 -2.5 0.5 3.0e9 -1.5e2 1.099511627776e12 0x7FF0000000000000 0xFFF0000000000000 0x7FF8000000000000 0x36A0000000000000")
}

// OperationsOn returns a program that applies each operation on a type, or on "vectors", to pairs of samples, and prints the bits of the results.
func OperationsOn(typ string) string {
	var list []recipe
	stored, widen := typ, "bitcast"
	switch {
	case typ == "vectors":
		typ, stored, list = "i128", "i128", vectorRecipes()
	case typ[0] == 'i':
		list = integerRecipes(widthOf(typ))
	default:
		if stored, list = "float", floatRecipes(typ); typ != "float" {
			widen = "fpext"
		}
	}
	values := samples(stored)
	var b, calls strings.Builder
	fmt.Fprintf(&b, "target triple = \"x86_64-pc-linux-gnu\"\n@samples = constant [%d x %s] [%[2]s %s]\n", len(values), stored, strings.Join(values, ", "+stored+" "))
	for i, r := range list {
		result := strings.ReplaceAll(r.result, "$T", typ)
		name := strings.NewReplacer("\n", "; ", "$T", typ).Replace(r.body)
		fmt.Fprintf(&b, "@name%d = constant [%d x i8] c\"%s\\00\"\n", i, len(name)+1, name)
		fmt.Fprintf(&b, "define void @test%d($T %%a, $T %%b, $T %%c, i32 %%row, i32 %%column) {\n%s\n%s", i, r.body, showResult(result, i))
		fmt.Fprintf(&calls, "call void @test%d($T %%a, $T %%b, $T %%c, i32 %%i, i32 %%j)\n", i)
	}
	b.WriteString(strings.NewReplacer("$CALLS", calls.String(), "$COUNT", fmt.Sprint(len(values)), "$S", stored, "$WIDEN", widen).Replace(driver))
	return declareIntrinsics(strings.ReplaceAll(b.String(), "$T", typ))
}

// showResult prints %r. All NaNs count as one.
func showResult(typ string, test int) string {
	text, r, width := "", "%r", widthOf(typ)
	if typ[0] != 'i' && typ[0] != '<' {
		text, r = fmt.Sprintf("%%nan = fcmp uno %s %%r, %%r\n", typ), "%number"
		text += fmt.Sprintf("%%raw = bitcast %s %%r to i%d\n%%number = select i1 %%nan, i%[2]d -1, i%[2]d %%raw\n", typ, width)
		typ = fmt.Sprint("i", width)
	}
	return text + fmt.Sprintf("%%int = bitcast %s %s to i%d\n%%long = zext i%[3]d %%int to i320\n"+
		"call void @show(ptr @name%d, i32 %%row, i32 %%column, i320 %%long)\nret void\n}\n", typ, r, width, test)
}

const driver = `
@format = constant [34 x i8] c"%s (%d, %d): %llx %llx %llx %llx\0A\00"
declare i32 @printf(ptr, ...)
define void @show(ptr %name, i32 %i, i32 %j, i320 %bits) {
  %v = bitcast i320 %bits to <5 x i64>
  %w0 = extractelement <5 x i64> %v, i32 0
  %w1 = extractelement <5 x i64> %v, i32 1
  %w2 = extractelement <5 x i64> %v, i32 2
  %w3 = extractelement <5 x i64> %v, i32 3
  call i32 (ptr, ...) @printf(ptr @format, ptr %name, i32 %i, i32 %j, i64 %w3, i64 %w2, i64 %w1, i64 %w0)
  ret void
}
define $T @sample(i32 %n) {
  %i = urem i32 %n, $COUNT
  %p = getelementptr $S, ptr @samples, i32 %i
  %v = load $S, ptr %p
  %r = $WIDEN $S %v to $T
  ret $T %r
}
define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i32 [0, %entry], [%next, %loop]
  %i = udiv i32 %n, $COUNT
  %j = urem i32 %n, $COUNT
  %k = add i32 %n, %i
  %a = call $T @sample(i32 %i)
  %b = call $T @sample(i32 %j)
  %c = call $T @sample(i32 %k)
  $CALLS
  %next = add i32 %n, 1
  %row = udiv i32 %next, $COUNT
  %more = icmp ult i32 %row, $COUNT
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
`

// declareIntrinsics gives each intrinsic that is called a declaration for each type, under a suffix
// of its own, which LLVM corrects on reading.
func declareIntrinsics(text string) string {
	lines, names := strings.Split(text, "\n"), map[string]string{}
	for i, line := range lines {
		_, call, isCall := strings.Cut(line, "call ")
		result, rest, isIntrinsic := strings.Cut(call, " @llvm.")
		if !isCall || !isIntrinsic || line[0] == '@' {
			continue
		}
		name, args, _ := strings.Cut(strings.TrimSuffix(rest, ")"), "(")
		types := strings.Split(args, ", ")
		for j, arg := range types {
			types[j] = arg[:strings.LastIndexByte(arg, ' ')]
		}
		declaration := fmt.Sprintf("declare %s @llvm.%s$ID(%s)", result, name, strings.Join(types, ", "))
		if names[declaration] == "" {
			names[declaration] = fmt.Sprint(".n", len(names))
			lines = append(lines, strings.Replace(declaration, "$ID", names[declaration], 1))
		}
		lines[i] = strings.Replace(line, name+"(", name+names[declaration]+"(", 1)
	}
	return strings.Join(lines, "\n")
}
