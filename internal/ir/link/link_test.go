package link_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/link"
	"irlab/internal/ir/verify"
)

func linkTexts(t *testing.T, texts ...string) (*ir.Module, error) {
	t.Helper()
	var inputs []link.Input
	var before []string
	for i, text := range texts {
		name := fmt.Sprintf("%c.ll", 'a'+i)
		m, err := asm.ParseString(name, text)
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, link.Input{Name: name, Module: m})
		before = append(before, asm.Module(m))
	}
	linked, err := link.Modules(inputs)
	for i, in := range inputs {
		if asm.Module(in.Module) != before[i] {
			t.Errorf("linking changed %s", in.Name)
		}
	}
	if err == nil {
		err = verify.Strict(linked)
	}
	return linked, err
}

func flags(list ...string) string {
	var names, nodes []string
	for i, flag := range list {
		names = append(names, fmt.Sprintf("!%d", i))
		nodes = append(nodes, fmt.Sprintf("!%d = !{%s}", i, flag))
	}
	return "!llvm.module.flags = !{" + strings.Join(names, ", ") + "}\n" + strings.Join(nodes, "\n")
}

const constructor = `$v = comdat any
@v = linkonce_odr global i32 0, comdat
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @init, ptr @v }]
define internal void @init() comdat($v) {
  store i32 1, ptr @v
  ret void
}
`

// Each case has two modules, and parts of what they give, with " … " between. What begins with "error: " is of an error.
var cases = []struct{ a, b, want string }{
	{"declare i32 @f()\n@p = global ptr @f", "define i32 @f() {\nret i32 1\n}", "define i32 @f()"},
	{"@g = global i32 1", "@g = global i32 2", "error: @g is defined in both a.ll and b.ll … a.ll:1:1 … b.ll:1:1"},
	{"@g = internal global i32 1\n@p = global ptr @g", "@g = internal global i32 2\n@q = global ptr @g", "@p = global ptr @g\n … @q = global ptr @g.1"},
	{"@g = internal global i32 1\n@p = global ptr @g", "@g = global i32 2", "@g = global i32 2 … @p = global ptr @g.1"},
	{"@g = internal global i32 1\n@p = global ptr @g", "@g = external global i32\n@q = global ptr @g", "@g = external global i32"},
	{"@0 = private constant i8 1\n@p = global ptr @0", "@0 = private constant i8 2\n@q = global ptr @0", "@q = global ptr @1"},
	{"@g = weak global i32 1\n@a = alias i32, ptr @g", "@g = global i32 2", "@g = global i32 2 … @a = alias i32, ptr @g\n"},
	{"@g = common global i32 0, align 16", "@g = common global i64 0, align 8", "@g = common global i64 0, align 16"},
	{"@g = external hidden global i32\n@p = global ptr @g", "@g = unnamed_addr global i32 1", "@g = hidden global i32 1"},
	{"@g = external constant i32\n@p = global ptr @g", "@g = external global i32\n@q = global ptr @g", "@g = external global i32"},
	{"@l = appending global [1 x i8] [i8 1]", "@l = appending global [2 x i8] c\"ab\"", "[3 x i8]"},
	{"@l = appending global [1 x i8] [i8 1]", "@l = appending global [1 x i16] [i16 1]", "error: cannot be appended"},
	{"@l = appending global [1 x i8] [i8 1]", "@l = global [1 x i8] [i8 1]", "error: appending array in only one"},
	{constructor, constructor, "[1 x { i32, ptr, ptr }]"},
	{"$g = comdat any\n@g = global i32 1, comdat", "$g = comdat any\n@g = global i32 2, comdat", "i32 1"},
	{"$g = comdat any\n@g = global i32 1, comdat", "$g = comdat largest\n@g = global i64 2, comdat", "i64 2"},
	{"$g = comdat samesize\n@g = global i32 1, comdat", "$g = comdat samesize\n@g = global i64 2, comdat", "error: its size"},
	{"$g = comdat exactmatch\n@g = global i32 1, comdat", "$g = comdat exactmatch\n@g = global i32 2, comdat", "error: its contents"},
	{"$g = comdat any\n@g = global i32 1, comdat", "$g = comdat samesize\n@g = global i32 2, comdat", "error: selection kind"},
	{"$g = comdat nodeduplicate\n@g = global i32 1, comdat", "$g = comdat nodeduplicate\n@g = global i32 2, comdat", "error: defined in both"},
	{"%t = type { i32 }\n@a = global %t zeroinitializer", "%t = type { i32 }\n@b = global %t { i32 1 }", "@b = global %t { i32 1 }"},
	{"%t = type { i32 }\n@a = global %t zeroinitializer", "%t = type { i8 }\n@b = global [1 x %t] zeroinitializer", "%t.0 = type { i8 } … [1 x %t.0]"},
	{"%t = type opaque\n@a = external global %t\n@p = global ptr @a", "%t = type { i8 }\n@a = global %t zeroinitializer", "%t = type { i8 }"},
	{"%t = type { i32 }\ndeclare %t @f()\ndefine %t @g() {\n%r = call %t @f()\nret %t %r\n}", "%u = type { i32 }\ndefine %u @f() {\nret %u poison\n}", "define %t @f()"},
	{"define void @f() #0 {\nret void\n}\nattributes #0 = { cold }", "define void @g() #0 {\nret void\n}\nattributes #0 = { hot }", "@g() #1 … #1 = { hot }"},
	{"module asm \"a\"", "module asm \"b\"\n@t = global ptr blockaddress(@f, %l)\ndefine void @f() {\nbr label %l\nl:\nret void\n}", "\"a\"\nmodule asm \"b\" … blockaddress(@f, %l)"},
	{"!n = !{!0}\n!0 = !{i32 1}", "!n = !{!0, !1}\n!0 = distinct !{!0}\n!1 = !{i32 1}", "!n = !{!0, !1} … !1 = distinct !{!1}"},
	{flags(`i32 1, !"x", i32 1`), flags(`i32 1, !"x", i32 2`), "error: has one value in a.ll and another in b.ll"},
	{flags(`i32 1, !"x", i32 1`), flags(`i32 7, !"x", i32 1`), "error: has one behaviour"},
	{flags(`i32 1, !"x", i32 1`), flags(`i32 4, !"x", i32 2`), `i32 4, !"x", i32 2`},
	{flags(`i32 7, !"x", i32 1`, `i32 8, !"y", i32 3`, `i32 8, !"z", i32 3`), flags(`i32 7, !"x", i32 2`, `i32 8, !"y", i32 2`), `"x", i32 2 … "y", i32 2 … "z", i32 0`},
	{flags(`i32 7, !"PIC Level", i32 2`), flags(`i32 8, !"PIC Level", i32 1`), `i32 8, !"PIC Level", i32 1`},
	{flags(`i32 6, !"x", !{i32 1, i32 2}`), flags(`i32 6, !"x", !{i32 2, i32 3}`), "!{i32 1, i32 2, i32 3}"},
	{flags(`i32 7, !"x", i32 1`, `i32 3, !"y", !{!"x", i32 1}`), flags(`i32 7, !"x", i32 2`), "error: requires"},
}

func TestCases(t *testing.T) {
	// llvm-link only warns of the first three, and gives a module that cannot work. It rewrites the last.
	own := []struct{ a, b, want string }{
		{`target datalayout = "e-p:32:32"`, `target datalayout = "e"`, "error: a.ll and b.ll differ in the size of ptr"},
		{`target datalayout = "E"`, `target datalayout = "e"`, "error: order of bytes"},
		{`target triple = "wasm32"`, `target triple = "x86_64-pc-linux-gnu"`, "error: a.ll is for wasm32"},
		{"", `target triple = "x86_64-pc-linux-gnu"`, "x86_64"},
		{"declare void @llvm.lifetime.start.p0(i64, ptr)", "define void @f() {\n%a = alloca i8\ncall void @llvm.lifetime.start.p0(ptr nonnull %a)\nret void\n}", "(i64 -1, ptr nonnull %a)"},
	}
	for _, c := range slices.Concat(cases, own) {
		m, err := linkTexts(t, c.a, c.b)
		want, fails := strings.CutPrefix(c.want, "error: ")
		got := fmt.Sprint(err)
		if err == nil {
			got = asm.Module(m)
		}
		lacks := func(part string) bool { return !strings.Contains(got, part) }
		if fails != (err != nil) || slices.ContainsFunc(strings.Split(want, " … "), lacks) {
			t.Errorf("%s\nand\n%s\ngive\n%s\nwant %s", c.a, c.b, got, c.want)
		}
	}
}

// llvmLink returns what llvm-link makes of some texts, and whether it accepts them.
func llvmLink(t *testing.T, texts ...string) (string, bool) {
	if testing.Short() {
		t.Skip("starts llvm-link")
	}
	args := []string{"-S"}
	for i, text := range texts {
		path := filepath.Join(t.TempDir(), fmt.Sprint(i, ".ll"))
		err := os.WriteFile(path, []byte(text), 0o666)
		if err != nil {
			t.Fatal(err)
		}
		args = append(args, path)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-link-22"), args...).Output()
	return string(out), err == nil
}

// outline returns a module's sorted lines as opt prints them, without comments, the suffixes that keep names apart, and numbers of nodes and groups.
func outline(t *testing.T, text string) []string {
	incidental := regexp.MustCompile(`(?m) *;.*|^source_filename.*|\.\d+\b|[!#]\d+|distinct `)
	text = incidental.ReplaceAllString(testenv.Output(t, text, "opt-22", "-S"), "")
	return slices.Sorted(slices.Values(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })))
}

func compare(t *testing.T, texts ...string) {
	t.Helper()
	theirs, accepted := llvmLink(t, texts...)
	ours, err := linkTexts(t, texts...)
	if accepted != (err == nil) {
		t.Errorf("%s\nllvm-link accepts: %v, but we say: %v", strings.Join(texts, "\nand\n"), accepted, err)
	}
	if !accepted || err != nil {
		return
	}
	got, want := outline(t, asm.Module(ours)), outline(t, theirs)
	if !slices.Equal(got, want) {
		t.Errorf("%s\ngive\n%s\nbut llvm-link gives\n%s", strings.Join(texts, "\nand\n"), strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestCasesAgreeWithLLVMLink(t *testing.T) {
	for _, c := range cases {
		compare(t, c.a, c.b)
	}
}

func TestEveryPairOfLinkages(t *testing.T) {
	forms := []string{
		"external global i32", "extern_weak global i32", "available_externally global i32 N", "linkonce global i32 N",
		"weak_odr global i32 N", "common global i32 0", "global i32 N", "internal global i32 N",
	}
	var first, second strings.Builder
	for i, a := range forms {
		for k, b := range forms {
			if a == "global i32 N" && b == a {
				continue // an error, which is among the cases
			}
			fmt.Fprintf(&first, "@p%d%d = global ptr @g%[1]d%[2]d\n@g%[1]d%[2]d = %[3]s\n", i, k, strings.Replace(a, "N", "1", 1))
			fmt.Fprintf(&second, "@q%d%d = global ptr @g%[1]d%[2]d\n@g%[1]d%[2]d = %[3]s\n", i, k, strings.Replace(b, "N", "2", 1))
		}
	}
	compare(t, first.String(), second.String())
}

func TestCompiledPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("starts clang")
	}
	const shared = `extern "C" int printf(const char *, ...);
struct pair { long a, b, c; virtual long sum() { return a + b + c; } };
template <class T> struct counted { static inline int count = printf("once\n"); };
inline int next() { static int n; return ++n + counted<int>::count; }
pair make(int); static int own() { return __LINE__ + OWN; }
`
	const a = "#define OWN 1\n" + shared + `int main() { pair p = make(next()); printf("%ld %d\n", p.sum(), own()); }`
	const b = "#define OWN 2\n" + shared + `pair make(int n) { pair p; p.a = n; p.b = next(); p.c = own(); return p; }`
	for _, how := range [][3]string{{"clang-22", "clang-22", "-O0"}, {"clang-22", "clang-22", "-O2"}, {"clang-14", "clang-22", "-O1"}, {"clang-22", "clang-19", "-O1"}} {
		compile := func(clang, source string) string {
			return testenv.Output(t, source, clang, how[2], "-g", "-std=c++17", "-fno-rtti", "-S", "-emit-llvm", "-xc++", "-", "-o", "-")
		}
		m, err := linkTexts(t, compile(how[0], a), compile(how[1], b))
		if err != nil {
			t.Fatal(how, err)
		}
		got := testenv.Output(t, asm.Module(m), "lli-22")
		if want := "once\n21 7\n"; got != want {
			t.Errorf("%v: got %q, want %q", how, got, want)
		}
	}
}
