package varargs

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// flat has a va_list at 0 and one area.
type flat struct {
	bytes  [32]byte
	layout *Layout
}

const areaAt = 4096

func (m *flat) Read(p, n uint64) []byte       { return m.bytes[p : p+n] }
func (m *flat) Write(p, n uint64) []byte      { return m.bytes[p : p+n] }
func (m *flat) Area(uint64) (*Layout, uint64) { return m.layout, areaAt }

func start(abi ABI, fixed, extra []Type) *flat {
	m := &flat{layout: abi.Lay(fixed, extra)}
	m.layout.Start(m, 0, areaAt)
	return m
}

var (
	i128   = Type{Kind: Int, Size: 16}
	triple = Type{Kind: Float, Size: 8, Count: 3}
)

func TestPlaces(t *testing.T) {
	ints := func(n int) []Type { return slices.Repeat([]Type{I32}, n) }
	for _, c := range []struct {
		abi          ABI
		fixed, extra []Type
		want         []uint64
	}{
		{SysV, []Type{Ptr, Double}, []Type{I32, Double, FP80, Ptr}, []uint64{8, 64, 176, 16}},
		{SysV, ints(5), []Type{i128, I32, I32, FP80}, []uint64{176, 40, 192, 208}},
		{AAPCS, ints(1), []Type{i128, I32, FP128}, []uint64{16, 32, 64}},
		{AAPCS, slices.Repeat([]Type{Double}, 6), []Type{triple, Double}, []uint64{192, 216}},
		{CharPtr, ints(1), []Type{I32, i128, Double}, []uint64{0, 16, 32}},
		{Win64, ints(1), []Type{I32, Double, Ptr}, []uint64{0, 8, 16}},
	} {
		var got []uint64
		for _, s := range c.abi.Lay(c.fixed, c.extra).Slots {
			got = append(got, s.Offset)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("ABI %d puts %v at %v, want %v", c.abi, c.extra, got, c.want)
		}
	}
}

func TestWalkingFindsEveryArgumentAndNoMore(t *testing.T) {
	types := rapid.SliceOfN(rapid.SampledFrom([]Type{I32, I64, Ptr, Double, FP80, FP128, i128, triple, {Kind: ByVal, Size: 20}}), 0, 24)
	rapid.Check(t, func(t *rapid.T) {
		abi := ABI(rapid.IntRange(0, 3).Draw(t, "abi"))
		m := start(abi, types.Draw(t, "fixed"), types.Draw(t, "extra"))
		for _, s := range m.layout.Slots {
			if p, err := abi.Next(m, 0, s.Type); err != nil || p != areaAt+s.Offset || m.layout.CheckLoad(s.Offset, s.Type) != nil {
				t.Fatalf("%v is found at %d: %v", s, p-areaAt, err)
			}
		}
		if _, err := abi.Next(m, 0, I32); err == nil || !err.Missing {
			t.Fatalf("one more gives %v", err)
		}
	})
}

func TestMistakes(t *testing.T) {
	m := start(SysV, []Type{Ptr}, []Type{I32, Double})
	_, swapped := SysV.Next(m, 0, Double)
	for want, err := range map[string]*Error{
		"argument 1 is read as double, but was passed as i32": swapped,
		"argument 1 is read as i64, but was passed as i32":    m.layout.CheckLoad(8, I64),
		"the call passed only 2 (i32, double)":                m.layout.CheckLoad(64, Double),
	} {
		if err == nil || !strings.Contains(err.Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
