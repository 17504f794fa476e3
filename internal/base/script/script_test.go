package script

import (
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/diag"
)

func split(text string) *Script {
	return Split(&diag.Source{Name: "t", Text: text}, func(word string) bool { return word == "show" || word == "next" })
}

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{ // entries are parted by |, and ... marks an unfinished end
		"show (\nshow":             "show (|show",
		"next:\nnext = f(1)\nnext": "next:|next = f(1)|next",
		"f(1,\n  2) ; (\ng(\")\")": "f(1, 2) ; (|g(\")\")",
		"a(); b(); // c();":        "a();|b(); // c();",
		"a() ; b();":               "a() ; b();",
		"a = b; f(a); ++a; c = a;": "a = b;|f(a);|++a;|c = a;",
		"%a = add i8 1, 2; a = 3;": "%a = add i8 1, 2; a = 3;",
		"f(/*x=*/1); /* g(\n*/ h(\"/*\") ; /*\nshow a/*b*/":                  "f( 1);|h(\"/*\") ; /*|show a/*b*/",
		"f('(', '\"')\ng(';', '\\'')":                                        "f('(', '\"')|g(';', '\\'')",
		"auto a\n = b\n .f(1)\n.lr.ph:":                                      "auto a = b .f(1)|.lr.ph:",
		"@s = constant [1 x i8]\n c\"a\"\n@t = global\n {i8}\n {i8 1}\nshow": "@s = constant [1 x i8] c\"a\"|@t = global {i8} {i8 1}|show",
		"define void @f()\n personality ptr @p {\n}\ngc:":                    "define void @f() personality ptr @p { }|gc:",
		"f(1\nshow":                             "f(1|show",
		"f(1,":                                  "f(1,...",
		"define i32 @f()\n%x = add i32 1, 2":    "define i32 @f()|%x = add i32 1, 2",
		"define {i8} @f()\n\n{\nnext:\n}\nshow": "define {i8} @f() { next: }|show",
		"define void @f() {\n":                  "define void @f() {...",
		"invoke void @f()\n to label %a unwind label %b\nshow":               "invoke void @f() to label %a unwind label %b|show",
		"%p = landingpad i8\n cleanup\n catch ptr null\ncleanup:":            "%p = landingpad i8 cleanup catch ptr null|cleanup:",
		"@a = global i8 0\n@b = global ptr @a":                               "@a = global i8 0|@b = global ptr @a",
		"@a = global ptr @b\n@b = global i8 0\n@c = global i8 0":             "@a = global ptr @b @b = global i8 0|@c = global i8 0",
		"!0 = !{}\n@a = global i8 0, !x !0":                                  "!0 = !{} @a = global i8 0, !x !0",
		"source_filename = \"a\"\n@a = global i8 0\nshow":                    "source_filename = \"a\" @a = global i8 0|show",
		"source_filename = \"a\"\nsource_filename = \"b\"\n@a = global i8 0": "source_filename = \"a\"|source_filename = \"b\" @a = global i8 0",
		"irlab> show\n%x = add i8 1, 2\nirlab @f:b> f(\n...> 1)":             "show|f( 1)",
	} {
		s := split(text)
		var entries []string
		for _, e := range s.Entries {
			entries = append(entries, fold(e.Text()))
		}
		got := strings.Join(entries, "|")
		if s.Unfinished() {
			got += "..."
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPlacesAreThoseOfTheWholeText(t *testing.T) {
	var got []string
	for _, e := range split("; c\n\n  irlab> show\nirlab> a(); b();").Entries {
		got = append(got, e.Pos().String())
	}
	if want := []string{"t:3:10", "t:4:8", "t:4:13"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCheck(t *testing.T) {
	failure := diag.Errorf(diag.Pos{}, "it  went wrong")
	for _, c := range []struct {
		expectations, output string
		failure              error
		met                  bool
	}{
		{";=   a  b", "x\n a\tb \n", nil, true},
		{";= a\n;= b", "a\nx\nb\n", nil, true},
		{";= b\n;= a", "a\nb\n", nil, false},
		{";= a\n;= a", "a\n", nil, false},
		{";= i32 8", "i32 83\n", nil, false},
		{";= a", "a\n", failure, false},
		{";! it went", "", failure, true},
		{";! right", "", failure, false},
		{";! a", "a\n", nil, false},
		{";=======", "", nil, true},
	} {
		if err := split("show\n" + c.expectations).Entries[0].Check(c.output, c.failure); (err == nil) != c.met {
			t.Errorf("%q on %q and %v: got %v", c.expectations, c.output, c.failure, err)
		}
	}
}
