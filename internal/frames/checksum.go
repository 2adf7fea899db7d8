package frames

import (
	"math"
	"math/bits"
)

const (
	salt       = 0xa0761d6478bd642f
	multiplier = 0x9e3779b97f4a7c15

	// The key of position p is (2p + 1) * multiplier. These take a key one to four positions on, modulo 2^64.
	keyStep1 = (2 * multiplier) & math.MaxUint64
	keyStep2 = (4 * multiplier) & math.MaxUint64
	keyStep3 = (6 * multiplier) & math.MaxUint64
	keyStep4 = (8 * multiplier) & math.MaxUint64
)

// Checksum sums words that start at pos. Each term depends on its word's position, so a word left from an earlier lap
// of a ring spoils the sum, and the threads of a warp can add their terms in any order.
func Checksum(pos uint64, words []uint64) uint64 {
	var sum uint64
	key := (2*pos + 1) * multiplier

	// Four at a time, so that the multiplications overlap.
	for ; len(words) >= 4; words = words[4:] {
		high0, low0 := bits.Mul64(words[0]^salt, key)
		high1, low1 := bits.Mul64(words[1]^salt, key+keyStep1)
		high2, low2 := bits.Mul64(words[2]^salt, key+keyStep2)
		high3, low3 := bits.Mul64(words[3]^salt, key+keyStep3)
		sum = sum + (high0 ^ low0) + (high1 ^ low1) + (high2 ^ low2) + (high3 ^ low3)
		key += keyStep4
	}

	for _, word := range words {
		high, low := bits.Mul64(word^salt, key)
		sum += high ^ low
		key += keyStep1
	}
	return sum
}
