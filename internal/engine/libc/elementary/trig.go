package elementary

import (
	"math"
	"math/big"
	"sync"
)

// angles holds the sine and cosine of j/64, a little past π/4.
var angles = sync.OnceValue(func() *[53][2]pair {
	var table [53][2]pair
	for j := range table {
		x := exactly(float64(j) / 64)
		y := x.mul(x).neg()
		table[j][0] = taylor(x, y, func(n float64) float64 { return 2 * n * (2*n + 1) })
		table[j][1] = taylor(one, y, func(n float64) float64 { return 2 * n * (2*n - 1) })
	}
	return &table
})

// reduce writes a finite x as r + quadrant*π/2, with r within about π/4 of zero.
func reduce(x float64) (r pair, quadrant int) {
	if math.Abs(x) > 1e9 {
		rest, quadrant := bigReduce(big.NewFloat(x))
		r.hi, _ = rest.Float64()
		r.lo, _ = rest.Sub(rest, big.NewFloat(r.hi)).Float64()
		return r, quadrant
	}
	const third = -1.4973849048591698e-33 // π/2 less halfPi
	k := math.RoundToEven(x * (2 / math.Pi))
	r = exactly(math.FMA(-k, halfPi.hi, x)).sub(product(k, halfPi.lo))
	return r.sub(exactly(k * third)), int(k) & 3
}

// sine returns the sine of r + quadrant*π/2.
func sine(r pair, quadrant int) pair {
	if r.hi < 0 {
		return sine(r.neg(), -quadrant).neg()
	}
	j := int(r.hi*64 + 0.5)
	d := sum(r.hi-float64(j)/64, r.lo)
	w := d.hi * d.hi
	sinD := ordered(d.hi, d.lo-d.hi*w*(1.0/6-w*(1.0/120-w*(1.0/5040))))
	cosDLess1 := -w * (1.0/2 - w*(1.0/24-w*(1.0/720-w*(1.0/40320))))
	entry := &angles()[j]
	value, slope := entry[0], entry[1]
	if quadrant&1 != 0 {
		value, slope = slope, value.neg()
	}
	y := value.add(slope.mul(sinD))
	y = ordered(y.hi, y.lo+value.hi*cosDLess1)
	if quadrant&2 != 0 {
		return y.neg()
	}
	return y
}

// Sin returns the sine.
func Sin(x float64) float64 {
	if !isRegular(x) {
		return math.Sin(x)
	}
	return sine(reduce(x)).hi
}

// Cos returns the cosine.
func Cos(x float64) float64 {
	if !isRegular(x) {
		return math.Cos(x)
	}
	r, quadrant := reduce(x)
	return sine(r, quadrant+1).hi
}

// Tan returns the tangent.
func Tan(x float64) float64 {
	if !isRegular(x) {
		return math.Tan(x)
	}
	r, quadrant := reduce(x)
	return sine(r, quadrant).div(sine(r, quadrant+1)).hi
}

// arcs holds the arctangent of j/64.
var arcs = sync.OnceValue(func() *[65]pair {
	var table [65]pair
	for j := 1; j < len(table); j++ {
		step := exactly(64).div(exactly(float64(64*64 + j*(j-1)))) // the tangent of the angle between neighbours
		table[j] = table[j-1].add(oddSeries(step, step.mul(step).neg()))
	}
	return &table
})

// angle returns the direction of (x, y), where y is not negative and the two are not both zero.
func angle(y, x pair) pair {
	switch {
	case x.hi < 0:
		return halfPi.add(halfPi).sub(angle(y, x.neg()))
	case y.hi > x.hi:
		return halfPi.sub(angle(x, y))
	}
	ratio := y.div(x)
	j := int(ratio.hi*64 + 0.5)
	c := exactly(float64(j) / 64)
	t := ratio.sub(c).div(one.add(ratio.mul(c)))
	w := t.hi * t.hi
	return arcs()[j].add(ordered(t.hi, t.lo-t.hi*w*(1.0/3-w*(1.0/5-w*(1.0/7-w*(1.0/9))))))
}

// Atan2 returns the direction of (x, y).
func Atan2(y, x float64) float64 {
	if !isRegular(x) || !isRegular(y) {
		return math.Atan2(y, x)
	}
	if ratio := y / x; x > 0 && math.Abs(ratio) < 0x1p-60 {
		return ratio
	}
	if max(math.Abs(x), math.Abs(y)) < 0x1p-500 {
		x, y = x*0x1p500, y*0x1p500
	}
	return math.Copysign(angle(exactly(math.Abs(y)), exactly(x)).hi, y)
}

// Atan returns the arctangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// leg returns the square root of 1-x².
func leg(x float64) pair { return sum(1, -x).mul(sum(1, x)).sqrt() }

// Asin returns the arcsine.
func Asin(x float64) float64 {
	if !(math.Abs(x) <= 1) {
		return math.NaN()
	}
	return math.Copysign(angle(exactly(math.Abs(x)), leg(x)).hi, x)
}

// Acos returns the arccosine.
func Acos(x float64) float64 {
	if !(math.Abs(x) <= 1) {
		return math.NaN()
	}
	return angle(leg(x), exactly(x)).hi
}
