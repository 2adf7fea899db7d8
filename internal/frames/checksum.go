package frames

import (
	"math"
	"math/bits"
)

const multiplier = 0x9e3779b97f4a7c15

// The key of position p is (2p + 1) * multiplier, so keyStep takes it one position on, modulo 2^64. These are variables
// so that the compiler keeps them in registers: it would load a constant anew for each word.
var (
	keyStep  uint64 = (2 * multiplier) & math.MaxUint64
	wordSalt uint64 = 0xa0761d6478bd642f
)

// Checksum sums words that start at pos. Each term depends on its word's position, so a word left from an earlier lap
// of a ring spoils the sum, and the threads of a warp can add their terms in any order.
func Checksum(pos uint64, words []uint64) uint64 {
	var sum uint64
	key := (2*pos + 1) * multiplier
	step := keyStep
	salt := wordSalt
	add := func(word uint64) {
		high, low := bits.Mul64(word^salt, key)
		sum += high ^ low
		key += step
	}

	// Eight at a time, so that the multiplications overlap.
	done := 0
	for ; done+8 <= len(words); done += 8 {
		eight := (*[8]uint64)(words[done : done+8])
		add(eight[0])
		add(eight[1])
		add(eight[2])
		add(eight[3])
		add(eight[4])
		add(eight[5])
		add(eight[6])
		add(eight[7])
	}
	for _, word := range words[done:] {
		add(word)
	}
	return sum
}
