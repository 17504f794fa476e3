package ditype

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A generator writes records, and for each an object whose members' addresses are kept in globals,
// so that the compiler's own offsets can be read from the module.
type generator struct {
	*rand.Rand
	text    strings.Builder
	cpp     bool
	records []generated
}

type generated struct {
	keyword   string
	fields    []string // that have an address
	bitFields []string
	virtual   []int // all virtual bases
	ancestors []int
}

var scalarTypes = []string{"char", "short", "int", "long", "float", "double", "long double", "void *", "__int128", "_Complex float"}

func (g *generator) record() {
	id := len(g.records)
	r := generated{keyword: "struct"}
	attribute := []string{"", "", "", "", "", "__attribute__((packed)) ", "__attribute__((aligned(32))) "}[g.IntN(7)]
	if !g.cpp && g.IntN(6) == 0 {
		r.keyword = "union"
	} else if g.cpp {
		attribute = ""
	}
	fmt.Fprintf(&g.text, "%s %sR%d%s {\n", r.keyword, attribute, id, g.bases(&r))
	if g.cpp && g.IntN(3) == 0 {
		fmt.Fprintf(&g.text, "  virtual void f%d() {}\n  static int shared;\n", id)
	}
	for i := range g.IntN(6) {
		name := fmt.Sprintf("m%d_%d", id, i)
		t := scalarTypes[g.IntN(len(scalarTypes))]
		if other := g.IntN(4 * (id + 1)); other < id && other < 8 {
			t = fmt.Sprintf("%s R%d", g.records[other].keyword, other)
		}
		if g.IntN(5) == 0 {
			fmt.Fprintf(&g.text, "  unsigned %s : %d;\n", name, 1+g.IntN(20))
			r.bitFields = append(r.bitFields, name)
			continue
		}
		fmt.Fprintf(&g.text, "  %s %s%s;\n", t, name, []string{"", "", "", "[3]", "[2][5]"}[g.IntN(5)])
		r.fields = append(r.fields, name)
	}
	fmt.Fprintf(&g.text, "};\n%s R%d object%[2]d;\nlong size%[2]d = sizeof object%[2]d;\n", r.keyword, id)
	fmt.Fprintf(&g.text, "long align%d = __alignof__(%s R%[1]d);\n", id, r.keyword)
	for _, name := range r.fields {
		fmt.Fprintf(&g.text, "void *at_%s = &object%d.%[1]s;\n", name, id)
	}
	for _, base := range r.virtual {
		fmt.Fprintf(&g.text, "void *at_%d_R%d = static_cast<R%[2]d *>(&object%[1]d);\n", id, base)
	}
	for _, name := range r.bitFields {
		if !g.cpp {
			fmt.Fprintf(&g.text, "%s R%d ones_%s = {.%[3]s = -1};\n", r.keyword, id, name)
		}
	}
	g.records = append(g.records, r)
}

// bases picks bases such that no class is an ancestor twice, unless it is virtual both times.
func (g *generator) bases(r *generated) string {
	var list []string
	for i := 0; g.cpp && len(g.records) > 0 && i < g.IntN(5); i++ {
		id, virtual := g.IntN(len(g.records)), g.IntN(3) == 0
		base := g.records[id]
		clash := func(n int) bool {
			return slices.Contains(r.ancestors, n) && (!slices.Contains(r.virtual, n) || !slices.Contains(base.virtual, n))
		}
		if slices.Contains(r.ancestors, id) || slices.ContainsFunc(base.ancestors, clash) {
			continue
		}
		r.ancestors, r.virtual = append(append(r.ancestors, id), base.ancestors...), append(r.virtual, base.virtual...)
		if list = append(list, fmt.Sprint("R", id)); virtual {
			list[len(list)-1], r.virtual = fmt.Sprint("virtual R", id), append(r.virtual, id)
		}
	}
	slices.Sort(r.virtual)
	if r.virtual = slices.Compact(r.virtual); len(list) == 0 {
		return ""
	}
	return " : " + strings.Join(list, ", ")
}

func TestLayoutAgreesWithCompiler(t *testing.T) {
	// Without type information no vtable is read, so the offsets of virtual bases are worked out.
	for _, flags := range []string{"-xc", "-xc++", "-xc++ -fno-rtti"} {
		for i, compiler := range []string{"clang-14", "clang-19", "clang-22"} {
			t.Run(compiler+" "+flags, func(t *testing.T) {
				for seed := range uint64(4) {
					g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(i))), cpp: flags != "-xc"}
					for range 40 {
						g.record()
					}
					m := compile(t, compiler, g.text.String(), append(strings.Fields(flags), "-w", "-fstandalone-debug", "-")...)
					for id, r := range g.records {
						checkLayout(t, m, id, r, strings.Contains(flags, "rtti"))
					}
				}
			})
		}
	}
}

func checkLayout(t *testing.T, m *ir.Module, id int, r generated, mayGiveUp bool) {
	a := NewAnalysis(m, nil)
	initial := func(format string, args ...any) ir.Value {
		return m.Lookup(fmt.Sprintf(format, args...)).(*ir.Global).Init
	}
	anywhere := ir.NewFunc("anywhere", ir.FuncOf(ir.Void, nil, false))
	if f := m.Func("anywhere"); f != nil {
		anywhere = f
	} else {
		m.Append(anywhere)
	}
	offsetIn := func(format string, args ...any) uint64 {
		return uint64(analysis.NewMemory(anywhere).CellOf(initial(format, args...)).Offset)
	}
	l := a.Layout(a.Lookup(fmt.Sprint("R", id))[0])
	start := func(test func(Row) bool) uint64 {
		i := slices.IndexFunc(l.Rows, func(row Row) bool { return row.Depth == 0 && test(row) })
		if i < 0 {
			t.Fatalf("R%d lacks a row; notes %q", id, l.Notes)
		}
		return l.Rows[i].Start
	}
	equal := func(what string, got, want uint64) {
		if got != want {
			t.Errorf("R%d: %s is %d, want %d\n%s", id, what, got, want, strings.Join(l.Type.Definition(), "\n"))
		}
	}
	equal("size", l.Size, uint64(constantNumber(initial("size%d", id))))
	if align := uint64(constantNumber(initial("align%d", id))); l.Align != 0 {
		equal("alignment", l.Align, align)
	}
	for _, name := range r.fields {
		equal(name, start(func(row Row) bool { return row.Name == name }), 8*offsetIn("at_%s", name))
	}
	for _, name := range r.bitFields {
		if g, ok := m.Lookup("ones_" + name).(*ir.Global); ok {
			equal(name, start(func(row Row) bool { return row.Name == name }), firstSetBit(a, g))
		}
	}
	if len(l.Notes) > 0 && mayGiveUp {
		return
	}
	for _, base := range r.virtual {
		name := fmt.Sprint("R", base)
		equal("base "+name, start(func(row Row) bool { return row.Kind == VirtualBaseRow && row.Type.Name == name }), 8*offsetIn("at_%d_%s", id, name))
	}
	checkCoverage(t, l)
}

func firstSetBit(a *Analysis, g *ir.Global) uint64 {
	for bit := range a.layout.Size(g.ValueType) * 8 {
		if n, _ := ir.IntValue(a.newWalk().memberAt(g.Init, int64(bit/8), 1)); n>>(bit%8)&1 != 0 {
			return bit
		}
	}
	return endless
}

// checkCoverage checks that every bit is either in a member or in padding.
func checkCoverage(t *testing.T, l *Layout) {
	used, padding := make([]bool, l.Size*8), make([]bool, l.Size*8)
	for _, row := range l.Rows {
		for bit := row.Start; bit < row.Start+row.Bits && !row.Opened; bit++ {
			if row.Kind == PaddingRow {
				padding[bit] = true
			} else {
				used[bit] = true
			}
		}
	}
	for bit := range used {
		if used[bit] == padding[bit] {
			t.Fatalf("%s: bit %d is used: %t, padding: %t", l.Type, bit, used[bit], padding[bit])
		}
	}
}
