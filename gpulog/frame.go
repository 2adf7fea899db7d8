package gpulog

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A frame is 64-bit words: a checksum, a header, and a body. Positions count words from the
// start of a ring's life, or from the start of a recording.
const (
	frameAlign    = 4
	frameHead     = 2
	maxFrameWords = 8192
)

type frameKind uint8

const (
	processFrame frameKind = 1 + iota
	deviceFrame
	contextFrame
	nameFrame
	siteFrame
)

const (
	workFrame frameKind = 16 + iota
	regionFrame
	noteFrame
	memoryFrame
	logFrame
	anchorFrame
	tallyFrame
	lossFrame
	statusFrame
)

var le = binary.LittleEndian

// header is a frame's second word.
type header uint64

func makeHeader(pos uint64, words int, kind frameKind, stream uint16) header {
	return header(tag(pos) | uint64(words)<<24 | uint64(kind)<<40 | uint64(stream)<<48)
}

func tag(pos uint64) uint64 { return pos / frameAlign & 0xffffff }

func (h header) words() uint64   { return uint64(h) >> 24 & 0xffff }
func (h header) kind() frameKind { return frameKind(h >> 40) }
func (h header) stream() uint16  { return uint16(h >> 48) }

// span returns the distance to the next frame.
func (h header) span() uint64 { return align(h.words()) }

func align(words uint64) uint64 { return (words + frameAlign - 1) &^ (frameAlign - 1) }

// plausible is the cheap test of whether a frame of at most `room` words can start at pos.
func (h header) plausible(pos, room uint64) bool {
	return uint64(h)&0xffffff == tag(pos) && h.words() > frameHead && h.words() <= maxFrameWords && h.span() <= room
}

const (
	sumSalt = 0xa0761d6478bd642f
	sumStep = 0x9e3779b97f4a7c15
)

// checksum sums words that start at pos. Each term depends on its word's position, so a word
// left from an earlier lap spoils the sum, and the threads of a warp can add terms in any order.
func checksum(pos uint64, words []uint64) (sum uint64) {
	key := (2*pos + 1) * sumStep
	const step = 2 * sumStep & (1<<64 - 1)
	for ; len(words) >= 4; words = words[4:] {
		h0, l0 := bits.Mul64(words[0]^sumSalt, key)
		h1, l1 := bits.Mul64(words[1]^sumSalt, key+step)
		h2, l2 := bits.Mul64(words[2]^sumSalt, key+2*step&(1<<64-1))
		h3, l3 := bits.Mul64(words[3]^sumSalt, key+3*step&(1<<64-1))
		sum, key = sum+(h0^l0)+(h1^l1)+(h2^l2)+(h3^l3), key+4*step&(1<<64-1)
	}
	for _, w := range words {
		hi, lo := bits.Mul64(w^sumSalt, key)
		sum += hi ^ lo
		key += step
	}
	return sum
}

func intact(pos uint64, frame []uint64) bool { return frame[0] == checksum(pos+1, frame[1:]) }

// seal fills in the first two words of a frame.
func seal(frame []uint64, pos uint64, kind frameKind, stream uint16) {
	frame[1] = uint64(makeHeader(pos, len(frame), kind, stream))
	frame[0] = checksum(pos+1, frame[1:])
}

// asBytes and asWords view pointer-free values as memory. Every supported machine is little-endian.
func asBytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T))))
}

func asWords[T any](s []T) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T)))/8)
}

func one[T any](p *T) []T { return unsafe.Slice(p, 1) }
