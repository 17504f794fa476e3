package view

import (
	"fmt"
	"math"
)

// neverRan is the fill of a block that a profile did not reach. It is off the scale of warm colours.
const neverRan = PaleBlue

// heatColor goes from pale yellow, for one run, to orange, on a logarithmic scale.
func heatColor(heat, hottest uint64) Color {
	if heat == 0 {
		return neverRan
	}
	// A profile in which nothing is repeated has nothing hot.
	t := min(math.Log(float64(heat))/math.Log(float64(max(hottest, 10))), 1)
	step := func(span float64) int { return tenths(span*t) / 10 }
	return Color(fmt.Sprintf("#ff%02x%02x", 251-step(111), 230-step(170)))
}

// heatKeys explains the scale by at most five of its counts: powers of ten, and the greatest.
func heatKeys(hottest uint64) []Key {
	keys := []Key{{neverRan, "never ran"}}
	digits := len(fmt.Sprint(hottest))
	for power := 0; power < digits; power += (digits + 3) / 4 {
		if heat := uint64(math.Pow10(power)); heat < hottest {
			keys = append(keys, Key{heatColor(heat, hottest), fmt.Sprintf("%d×", heat)})
		}
	}
	return append(keys, Key{heatColor(hottest, hottest), fmt.Sprintf("%d×, the most in the run", hottest)})
}
