package sem

// This is the worked example of docs/extending.md. TestOneEntryIsEnough tries it.

var exampleRows = []entry{
	{names: "llvm.uavg", signature: "I0 I0 I0", meaning: binary(exactAverage)},
}

// exactAverage is the mean of two unsigned numbers, and poison unless that is whole.
func exactAverage(c *context, a, b term) term {
	sum := a.resize(a.width+1, unsigned).add(b.resize(b.width+1, unsigned))
	c.poisonIf(sum.bit(0), Cause{text: "the sum is odd"})
	return sum.extract(1, a.width)
}

func init() { entries()[exampleRows[0].names] = &exampleRows[0] }
