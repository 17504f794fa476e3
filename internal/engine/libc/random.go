package libc

import "math"

// additive is glibc's default generator: each number is the sum of those 3 and 31 places back.
type additive struct {
	history [31]uint32
	oldest  int
	seeded  bool
	// simple is the state of rand on Windows, whose RAND_MAX is too small for glibc's numbers.
	simple uint32
}

func (g *additive) seed(seed uint32) {
	*g = additive{oldest: 3, seeded: true, simple: seed}
	x := int64(int32(max(seed, 1)))
	for i := range g.history {
		g.history[i] = uint32(x)
		x = x * 16807 % math.MaxInt32
		if x < 0 {
			x += math.MaxInt32
		}
	}
	for range 310 {
		g.next()
	}
}

func (g *additive) next() uint64 {
	if !g.seeded {
		g.seed(1)
	}
	i := g.oldest
	g.history[i] += g.history[(i+28)%31]
	g.oldest = (i + 1) % 31
	return uint64(g.history[i] >> 1)
}

// congruential is the generator of the rand48 family. glibc starts it at zero.
type congruential struct{ x uint64 }

const mask48 = 1<<48 - 1

func step48(x uint64) uint64 { return (x*0x5deece66d + 11) & mask48 }

func defRandom(t table) {
	next := func(l *Lib, _ []Value) Value { return word(l.random.next()) }
	t.def("rand", "i:", next)
	t.def("random", "l:", next)
	t.def("srand srandom", "v:i", func(l *Lib, a []Value) Value {
		l.random.seed(uint32(a[0].Lo))
		return Value{}
	})
	t.def("windows:rand", "i:", func(l *Lib, _ []Value) Value {
		if !l.random.seeded {
			l.random.seed(1)
		}
		l.random.simple = l.random.simple*214013 + 2531011
		return word(uint64(l.random.simple >> 16 & 0x7fff))
	})
	t.def("rand_r", "i:p", func(l *Lib, a []Value) Value {
		x, result := uint32(l.load(a[0].Lo, 4)), uint32(0)
		for _, width := range [...]int{11, 10, 10} {
			x = x*1103515245 + 12345
			result = result<<width | x>>16&(1<<width-1)
		}
		l.store(a[0].Lo, 4, uint64(x))
		return word(uint64(result))
	})
	defRand48(t)
}

func defRand48(t table) {
	for _, f := range []struct {
		shared, own, result string
		from                func(x uint64) Value
	}{
		{"drand48", "erand48", "d:", func(x uint64) Value { return double(float64(x) / (1 << 48)) }},
		{"lrand48", "nrand48", "l:", func(x uint64) Value { return word(x >> 17) }},
		{"mrand48", "jrand48", "l:", func(x uint64) Value { return signed(int32(x >> 16)) }},
	} {
		t.def(f.shared, f.result, func(l *Lib, _ []Value) Value {
			l.rand48.x = step48(l.rand48.x)
			return f.from(l.rand48.x)
		})
		t.def(f.own, f.result+"p", func(l *Lib, a []Value) Value {
			x := step48(l.load(a[0].Lo, 6))
			l.store(a[0].Lo, 6, x)
			return f.from(x)
		})
	}
	t.def("srand48", "v:l", func(l *Lib, a []Value) Value {
		l.rand48.x = (a[0].Lo<<16 | 0x330e) & mask48
		return Value{}
	})
	t.def("seed48", "p:p", func(l *Lib, a []Value) Value {
		x, old := l.load(a[0].Lo, 6), l.static("the result of seed48", 6, nil)
		l.store(old, 6, l.rand48.x)
		l.rand48.x = x
		return word(old)
	})
}
