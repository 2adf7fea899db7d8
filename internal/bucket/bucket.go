// Package bucket finds the bucket of a native histogram that a value lies in. The histograms count by it, and the sums
// of a recording are kept apart by it.
package bucket

import "math"

const (
	// Schema is that in which values are counted. A scrape may show a coarser one.
	Schema = 3
	// PerPowerOfTwo is the number of buckets from a value to its double.
	PerPowerOfTwo = 1 << Schema
)

// A value's bucket is found from its bits, since a logarithm or a search would be most of the cost
// of a record.
//
// A positive float64 is 2^exponent × 1.mantissa. Each power of two has eight buckets, so the
// exponent says which eight. The mantissa says which of those: the seven bounds between them are at
// 2^(1/8) … 2^(7/8) for every exponent.
const (
	mantissaBits = 52
	mantissaMask = 1<<mantissaBits - 1
	exponentBias = 1023 // is added to the exponent that a float64 stores
)

// The mantissa's top four bits choose one of sixteen equal ranges. Those are narrower than any
// bucket, so at most one bound lies in each, and one comparison with it finds the bucket.
const (
	rangeBits  = 4
	rangeShift = mantissaBits - rangeBits
	rangeMask  = 1<<rangeBits - 1
	noBound    = mantissaMask + 1 // above every mantissa
)

type mantissaRange struct {
	boundsBefore uint64 // how many of the seven lie in lower ranges
	bound        uint64 // the mantissa of the one in this range, or noBound
}

var mantissaRanges = makeMantissaRanges()

func makeMantissaRanges() [1 << rangeBits]mantissaRange {
	var ranges [1 << rangeBits]mantissaRange
	for i := range ranges {
		ranges[i].bound = noBound
	}

	for step := 1.0; step < PerPowerOfTwo; step++ {
		bound := math.Float64bits(math.Exp2(step/PerPowerOfTwo)) & mantissaMask
		home := int(bound >> rangeShift)
		ranges[home].bound = bound
		for later := home + 1; later < len(ranges); later++ {
			ranges[later].boundsBefore++
		}
	}
	return ranges
}

// Index returns ⌈8 × log2(v)⌉, for a finite v above 0. For 0 it returns the index of no other value.
func Index(v float64) int {
	// A bucket includes its upper bound. So count the bounds that the float just below v has reached.
	justBelow := math.Float64bits(v) - 1
	storedExponent := justBelow >> mantissaBits
	r := &mantissaRanges[(justBelow>>rangeShift)&rangeMask]

	reached := storedExponent*PerPowerOfTwo + r.boundsBefore
	reached += oneIfAtLeast(justBelow&mantissaMask, r.bound)
	return int(reached) - exponentBias*PerPowerOfTwo + 1
}

// oneIfAtLeast returns 1 if a >= b, and otherwise 0, for numbers below 2^63. It takes the sign bit
// of a difference, because a branch here would be mispredicted often.
func oneIfAtLeast(a, b uint64) uint64 {
	return (b - 1 - a) >> 63
}
