package ditype

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
)

func TestDeclarations(t *testing.T) {
	for language, declarations := range map[string][]string{
		"c": {
			"int (*v)[4]", "int *v[3]", "const char *const v[2][3]", "void (*v)(void)", "int (*v)()", "int (*(*v)[2])(char, ...)",
			"volatile int *restrict v", "const void *v", "_Atomic int v", "_Complex double v", "struct s *v", "enum e v", "void (*(*v)(int))(char)",
		},
		"c++": {"int s::*v", "int (s::*v)(char) const", "void (*v)(int &&, const s &)", "void (*v)()", "n::box<int> *v", "int (*v)(...)"},
	} {
		source := "struct s { int m; }; enum e { one };\n"
		if language == "c++" {
			source += "namespace n { inline namespace v1 { template <class T> struct box; } }\n"
		}
		for i, d := range declarations {
			source += fmt.Sprintf("void f%d(void) { %s%s; }\n", i, d, map[bool]string{true: " = {0}"}[strings.Contains(d, "const v")])
		}
		var got []string
		for _, al := range NewAnalysis(compile(t, "clang-19", source, "-x", language, "-"), nil).All() {
			if al.Type != nil {
				got = append(got, al.Type.Declare(al.Name))
			}
		}
		if !slices.Equal(got, declarations) {
			t.Errorf("got  %q\nwant %q", got, declarations)
		}
	}
}

func TestQuoteRoundTrips(t *testing.T) {
	for _, s := range []string{"", "a", "null", "No", "12", "1e3", ".inf", "a: b", "x #y", "it's", "a, b", "{", "- a", " a", "a ", "a\nb", "é", "\x1b", "~", "operator[]"} {
		var got struct{ Block, Flow struct{ K yaml.Node } }
		if err := yaml.Unmarshal(fmt.Appendf(nil, "block:\n  k: %s\nflow: { k: %[1]s }", quote(s)), &got); err != nil {
			t.Fatalf("%q: %v", s, err)
		}
		for _, n := range []yaml.Node{got.Block.K, got.Flow.K} {
			if n.Value != s || n.ShortTag() != "!!str" {
				t.Errorf("%q came back as %s %q", s, n.ShortTag(), n.Value)
			}
		}
	}
}

// TestExponentialSchema checks that what explodes in llvm-dimeta's schema is refused, and is linear in JSON.
func TestExponentialSchema(t *testing.T) {
	const levels = 40
	source := "struct s0 { int n; };\n"
	for i := range levels {
		source += fmt.Sprintf("struct s%d { struct s%d *a, *b; };\n", i+1, i)
	}
	a := NewAnalysis(compile(t, "clang-19", source+fmt.Sprintf("struct s%d top;", levels), "-xc", "-"), nil)
	if _, err := a.YAML(a.All()); !errors.Is(err, ErrTooMuchYAML) {
		t.Errorf("YAML: %v", err)
	}
	catalog := a.NewCatalog()
	catalog.ID(a.All()[0].Type)
	if n := len(catalog.Entries()); n != 2*levels+2 {
		t.Errorf("%d entries", n)
	}
}

// TestDamagedDebugInfo rewires debug nodes at random, which makes cycles and nonsense. Every question
// must still end, with no panic, and whatever is spelled must be spelled as something.
func TestDamagedDebugInfo(t *testing.T) {
	for file, compiler := range map[string]string{"places.c": "clang-19", "classes.cpp": "clang-19", "allocatable.f90": "flang-new-19"} {
		t.Run(file, func(t *testing.T) {
			args := []string{target, "-g", "-S", "-emit-llvm", "-o", "-", "testdata/flow/" + file}
			if compiler != "clang-19" {
				args = append(args, "-module-dir", t.TempDir())
			}
			text := testenv.Output(t, "", compiler, args...)
			for seed := range uint64(30) {
				m := parse(t, text)
				damage(m, rand.New(rand.NewPCG(seed, 0)))
				a := NewAnalysis(m, nil)
				catalog := a.NewCatalog()
				for _, al := range a.All() {
					if catalog.ID(al.Type); al.Type == nil {
						continue
					}
					if al.Type.String() == "" {
						t.Errorf("seed %d: %s has an empty type", seed, al.Name)
					}
					if e := al.Element(); e != nil && e.Underlying().IsRecord() {
						a.Layout(e)
					}
				}
				catalog.Entries()
				if _, err := a.YAML(a.All()); err != nil && !errors.Is(err, ErrTooMuchYAML) {
					t.Error(err)
				}
			}
		})
	}
}

func damage(m *ir.Module, r *rand.Rand) {
	nodes := slices.DeleteFunc(slices.Clone(m.Nodes()), func(n *ir.Node) bool { return n.Is("DILocation") || len(n.Fields) == 0 })
	types := slices.DeleteFunc(slices.Clone(nodes), func(n *ir.Node) bool { return !IsTypeNode(n) })
	for range len(nodes) / 2 {
		n := nodes[r.IntN(len(nodes))]
		switch f := &n.Fields[r.IntN(len(n.Fields))]; f.Value.(type) {
		case *ir.Node:
			f.Value = []ir.Metadata{nil, n, nodes[r.IntN(len(nodes))], types[r.IntN(len(types))], types[r.IntN(len(types))]}[r.IntN(5)]
		case ir.MDWord:
			f.Value = []ir.MDWord{"0", "-1", "8", "9223372036854775807", "DW_TAG_inheritance", "DIFlagVirtual"}[r.IntN(6)]
		}
	}
}
