package libstdcxx

import (
	"encoding/binary"
	"math"
	"slices"
)

// The order in which an unordered container gives its elements follows from the hash and from the
// number of buckets. Programs print in that order, so both are the same here as in libstdc++.

// bucketCounts are the sizes that a table may have.
var bucketCounts = []uint32{
	2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 103, 109, 113, 127, 137, 139,
	149, 157, 167, 179, 193, 199, 211, 227, 241, 257, 277, 293, 313, 337, 359, 383, 409, 439, 467, 503, 541, 577, 619, 661, 709, 761,
	823, 887, 953, 1031, 1109, 1193, 1289, 1381, 1493, 1613, 1741, 1879, 2029, 2179, 2357, 2549, 2753, 2971, 3209, 3469, 3739, 4027,
	4349, 4703, 5087, 5503, 5953, 6427, 6949, 7517, 8123, 8783, 9497, 10273, 11113, 12011, 12983, 14033, 15173, 16411, 17749, 19183,
	20753, 22447, 24281, 26267, 28411, 30727, 33223, 35933, 38873, 42043, 45481, 49201, 53201, 57557, 62233, 67307, 72817, 78779,
	85229, 92203, 99733, 107897, 116731, 126271, 136607, 147793, 159871, 172933, 187091, 202409, 218971, 236897, 256279, 277261,
	299951, 324503, 351061, 379787, 410857, 444487, 480881, 520241, 562841, 608903, 658753, 712697, 771049, 834181, 902483, 976369,
	1056323, 1142821, 1236397, 1337629, 1447153, 1565659, 1693859, 1832561, 1982627, 2144977, 2320627, 2510653, 2716249, 2938679,
	3179303, 3439651, 3721303, 4026031, 4355707, 4712381, 5098259, 5515729, 5967347, 6456007, 6984629, 7556579, 8175383, 8844859,
	9569143, 10352717, 11200489, 12117689, 13109983, 14183539, 15345007, 16601593, 17961079, 19431899, 21023161, 22744717, 24607243,
	26622317, 28802401, 31160981, 33712729, 36473443, 39460231, 42691603, 46187573, 49969847, 54061849, 58488943, 63278561, 68460391,
	74066549, 80131819, 86693767, 93793069, 101473717, 109783337, 118773397, 128499677, 139022417, 150406843, 162723577, 176048909,
	190465427, 206062531, 222936881, 241193053, 260944219, 282312799, 305431229, 330442829, 357502601, 386778277, 418451333,
	452718089, 489790921, 529899637, 573292817, 620239453, 671030513, 725980837, 785430967, 849749479, 919334987, 994618837,
	1076067617, 1164186217, 1259520799, 1362662261, 1474249943, 1594975441, 1725587117, 1866894511, 2019773507, 2185171673,
}

// hashBytes is Austin Appleby's MurmurHash64A.
func hashBytes(data []byte, seed uint64) uint64 {
	const multiplier = 0xc6a4a7935bd1e995
	mix := func(x uint64) uint64 { return x ^ x>>47 }
	hash := seed ^ length(data)*multiplier
	for ; len(data) >= 8; data = data[8:] {
		hash ^= mix(binary.LittleEndian.Uint64(data)*multiplier) * multiplier
		hash *= multiplier
	}
	if len(data) > 0 {
		var tail [8]byte
		copy(tail[:], data)
		hash ^= binary.LittleEndian.Uint64(tail[:])
		hash *= multiplier
	}
	return mix(mix(hash) * multiplier)
}

// A rehashPolicy is the greatest load factor, a float, and then the size at which to look at it again.
type rehashPolicy struct {
	*Runtime
	address uint64
}

func (p rehashPolicy) loadFactor() float64 {
	return float64(math.Float32frombits(uint32(p.load(p.address, 4))))
}

func (p rehashPolicy) setBuckets(n uint64) {
	p.setWords(p.address+8, uint64(float64(n)*p.loadFactor()))
}

// bucketsFor returns a number of buckets that is at least n.
func (p rehashPolicy) bucketsFor(n uint64) uint64 {
	if n == 0 {
		return 1
	}
	i, _ := slices.BinarySearch(bucketCounts, uint32(min(n, math.MaxUint32)))
	if i < len(bucketCounts) {
		n = uint64(bucketCounts[i])
	}
	p.setBuckets(n)
	return n
}

// grownBuckets returns how many buckets a table needs to hold size elements, or 0 if it has enough.
func (p rehashPolicy) grownBuckets(buckets, size uint64) uint64 {
	threshold := p.word(p.address + 8)
	if size <= threshold {
		return 0
	}
	if threshold == 0 {
		size = max(size, 11) // so that a new table does not grow several times in a row
	}
	needed := float64(size) / p.loadFactor()
	if needed < float64(buckets) {
		p.setBuckets(buckets)
		return 0
	}
	return p.bucketsFor(max(uint64(needed)+1, 2*buckets))
}

func defHashing(t table) {
	const class = "__detail::_Prime_rehash_policy"
	t.def("_Hash_bytes(void*, size_t, size_t)", func(c *call) uint64 { return hashBytes(c.read(c.arg[0], c.arg[1]), c.arg[2]) })
	t.def(in(class, "_M_next_bkt(size_t)"), func(c *call) uint64 { return rehashPolicy{c.Runtime, c.arg[0]}.bucketsFor(c.arg[1]) })
	t.def(in(class, "_M_need_rehash(size_t, size_t, size_t)"), func(c *call) uint64 {
		c.high = rehashPolicy{c.Runtime, c.arg[0]}.grownBuckets(c.arg[1], c.arg[2]+c.arg[3])
		return truth(c.high != 0)
	})
}
