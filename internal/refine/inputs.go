package refine

import (
	"iter"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/refine/prove"
	"irlab/internal/sem"
)

// This file makes up the inputs. They are the same on every run.

// everyValue is how many inputs are tried, if that is all that there are and no other number was asked for.
const everyValue = 1024

// definedInputs yields the combinations of the slots' usual values, and then either every other
// input, if there are few enough, or random ones.
func (pl *plan) definedInputs(most int) iter.Seq[input] {
	return func(yield func(input) bool) {
		combinations := 1
		for _, s := range pl.slots {
			combinations = min(combinations*len(s.choices), most+1)
		}
		made := 1
		if combinations <= most {
			made = combinations
		}
		// They are shuffled, so that the first few differ in every slot.
		order := rand.New(rand.NewPCG(3, 3)).Perm(made)
		order[slices.Index(order, 0)] = order[0]
		order[0] = 0
		for _, n := range order {
			in := pl.simplest()
			for i, s := range pl.slots {
				in[i] = s.choices[n%len(s.choices)]
				n /= len(s.choices)
			}
			if !yield(in) {
				return
			}
		}
		limit := most
		if pl.Trials == 0 {
			limit = everyValue
		}
		if bits := pl.bitsOfInput(); bits < 31 && 1<<bits <= limit {
			pl.everyInput(bits, made, yield)
			return
		}
		r := rand.New(rand.NewPCG(1, 1))
		isVaried := combinations > most || slices.ContainsFunc(pl.slots, (*slot).isNumber)
		for n := made; n < most && isVaried; n++ {
			// The first inputs are the plainest, so that a simple fault is shown by a simple input.
			if !yield(pl.randomInput(r, combinations <= most || n > firstTrials && n%2 == 0)) {
				return
			}
		}
	}
}

// bitsOfInput returns how many bits an input has, or a large number if it is more than integer arguments.
func (pl *plan) bitsOfInput() (bits int) {
	for _, s := range pl.slots {
		if s.kind != argumentSlot || !s.typ.IsInt() {
			return math.MaxInt32
		}
		bits += s.typ.Bits
	}
	return bits
}

// everyInput yields all inputs but the first few combinations, which have been tried.
func (pl *plan) everyInput(bits, tried int, yield func(input) bool) {
	for n := range uint64(1) << bits {
		in := pl.simplest()
		isUsual := true
		for i, s := range pl.slots {
			in[i] = value{lo: n % (1 << s.typ.Bits)}
			n >>= s.typ.Bits
			isUsual = isUsual && slices.Contains(s.choices, in[i])
		}
		if (!isUsual || tried == 1 && !slices.Equal(in, pl.simplest())) && !yield(in) {
			return
		}
	}
}

func (s *slot) isNumber() bool { return s.typ != nil && !s.typ.IsPtr() }

func (pl *plan) randomInput(r *rand.Rand, isWild bool) input {
	in := pl.simplest()
	plainness := r.IntN(4)
	for i, s := range pl.slots {
		in[i] = s.pick(r, plainness)
		if isWild && s.isNumber() && (s.kind == argumentSlot || !in[i].keep) && r.IntN(4) > 0 {
			in[i] = randomNumber(r, s.typ)
		}
	}
	return in
}

// pick favours plain values, since one extreme is often enough to make a whole input undefined.
func (s *slot) pick(r *rand.Rand, plainness int) value {
	usual := len(s.choices) - s.edges
	switch {
	case (s.kind != argumentSlot || !s.isNumber()) && r.IntN(4) < plainness:
		return s.choices[0]
	case s.isNumber() && r.IntN(4) < plainness:
		return s.choices[r.IntN(min(usual, 8))]
	}
	return s.choices[r.IntN(len(s.choices))]
}

// randomNumber returns numbers of every size, so that it serves for trip counts as well as for bit patterns.
func randomNumber(r *rand.Rand, t *ir.Type) value {
	bits := new(big.Int)
	for range (t.Bits + 63) / 64 {
		bits.Or(bits.Lsh(bits, 64), new(big.Int).SetUint64(r.Uint64()))
	}
	if t.IsFloat() {
		number := sem.Format(t).FromFloat64(float64(r.IntN(2001)-1000) / float64(int(1)<<r.IntN(4)))
		switch r.IntN(4) {
		case 0:
			number = sem.Format(t).FromFloat64(r.NormFloat64() * math.Pow(10, float64(r.IntN(13)-6)))
		case 1:
			if t.Bits <= 64 { // any encoding, such as a denormal or a signaling NaN
				return intValue(ir.Int(t.Bits), bits.Rsh(bits, uint(r.IntN(2)*r.IntN(64))))
			}
		}
		return value{lo: number.Lo, hi: number.Hi}
	}
	switch r.IntN(6) {
	case 0, 1:
		bits.SetInt64(r.Int64N(128))
	case 2:
		bits.SetInt64(r.Int64N(1100))
	case 3: // next to a power of two
		bits.Add(bits.Lsh(big.NewInt(1), uint(r.IntN(t.Bits))), big.NewInt(r.Int64N(3)-1))
	case 4:
		bits.Rsh(bits, uint(bits.BitLen()-r.IntN(min(t.Bits, bits.BitLen())+1)))
		if r.IntN(2) == 0 {
			bits.Neg(bits)
		}
	}
	return intValue(t, bits)
}

// poisonInputs yields inputs in which one argument is poison, where it may be.
func (pl *plan) poisonInputs(most int) iter.Seq[input] {
	return func(yield func(input) bool) {
		var open []int
		for i, s := range pl.slots[:pl.arguments] {
			if s.mayBePoison && pl.Inputs != prove.DefinedInputs {
				open = append(open, i)
			}
		}
		if len(open) == 0 {
			return
		}
		if len(pl.slots) == 1 {
			most = min(most, 1)
		}
		r := rand.New(rand.NewPCG(2, 2))
		for n := range most {
			in := pl.simplest()
			if n >= len(open) {
				in = pl.randomInput(r, n%3 == 0)
			}
			in[open[n%len(open)]] = value{poison: true}
			if !yield(in) {
				return
			}
		}
	}
}
