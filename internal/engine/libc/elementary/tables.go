package elementary

import "math"

// These tables are for the quick engine, which has the usual cases of some functions in IR.

// split returns p as a multiple of unit, and the rest.
func (p pair) split(unit float64) (hi, lo float64) {
	hi = math.Round(p.hi/unit) * unit
	return hi, p.hi - hi + p.lo
}

// PowerTable returns 2^(j/128), for j below 128, as the nearest double and the rest.
func PowerTable() (table []float64) {
	for _, power := range powersOfTwo() {
		table = append(table, power.hi, power.lo)
	}
	return table
}

// LogTable returns three numbers for each c = j/128, where j is from 96 to 192: log c as a multiple
// of 2^-42, the rest of it, and 1/c. The entries for smaller j are zero.
func LogTable() []float64 {
	table := make([]float64, 3*96, 3*193)
	for j := 96; j <= 192; j++ {
		c := float64(j) / 128
		t := exactly(c - 1).div(exactly(c + 1))
		hi, lo := oddSeries(t, t.mul(t)).mul(exactly(2)).split(0x1p-42)
		table = append(table, hi, lo, 1/c)
	}
	return table
}

// SineTable returns the sine of jπ/256 as a multiple of 2^-26 and the rest. It goes round the circle
// and a quarter more, so that each cosine is 128 entries after its sine.
func SineTable() (table []float64) {
	var quarter [129]pair
	for j := range quarter {
		x := halfPi.mul(exactly(float64(j) / 128))
		quarter[j] = taylor(x, x.mul(x).neg(), func(n float64) float64 { return 2 * n * (2*n + 1) })
	}
	for j := range 640 {
		y := quarter[min(j%256, 256-j%256)]
		if j%512 > 256 {
			y = y.neg()
		}
		hi, lo := y.split(0x1p-26)
		table = append(table, hi, lo)
	}
	return table
}
