package gpulog

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/x448/float16"
)

// Log is the records that the threads of one warp wrote together, or one record from a host
// thread. Its methods number the records from 0 to Len, in the order of their lanes.
type Log struct {
	Site *Site
	Origin
	Time int64    // Origin.Clock on the wall clock
	Data []uint64 // word w of record i is Data[w*Len()+i]
}

// Origin says where and when a [Log] was written. It is laid out as it is in a frame.
type Origin struct {
	Clock          int64  // the device's global timer, or Unix nanoseconds on the host
	Launch         uint32 // the low bits of the grid id
	Mask           uint32 // the lanes that wrote
	BlockX         uint32 // on the host, the thread's id
	BlockY, BlockZ uint16
	FirstThread    uint16 // lane 0's index in the block
	SM             uint16
	Words          uint16 // in each record
	Segment        uint16 // a key of [Process.Contexts]; 0 is the host
	BlockSize      [3]uint16
	_              uint16
}

// Len returns the number of records.
func (o *Origin) Len() int { return bits.OnesCount32(o.Mask) }

// OnHost reports whether host code wrote the log.
func (o *Origin) OnHost() bool { return o.Segment == 0 }

// Block returns the writers' blockIdx.
func (o *Origin) Block() [3]uint32 { return [3]uint32{o.BlockX, uint32(o.BlockY), uint32(o.BlockZ)} }

// ThreadIndex returns the linear index, in its block, of the thread that wrote record i.
func (o *Origin) ThreadIndex(i int) uint32 {
	mask := o.Mask
	for range i {
		mask &= mask - 1
	}
	return uint32(o.FirstThread) + uint32(bits.TrailingZeros32(mask))
}

// Thread returns the threadIdx that wrote record i.
func (o *Origin) Thread(i int) [3]uint32 {
	t, x, y := o.ThreadIndex(i), max(1, uint32(o.BlockSize[0])), max(1, uint32(o.BlockSize[1]))
	return [3]uint32{t % x, t / x % y, t / x / y}
}

// Column returns word w of every record.
func (l *Log) Column(w int) []uint64 { return l.Data[w*l.Len():][:l.Len()] }

// Args returns the arguments of record i, which stay valid after the batch.
func (l *Log) Args(i int) []Arg {
	words := make([]uint64, l.Words)
	for w := range words {
		words[w] = l.Data[w*l.Len()+i]
	}
	record, args := asBytes(words), make([]Arg, len(l.Site.Fields))
	for n, f := range l.Site.Fields {
		data := record[f.Offset:][:f.size()]
		if f.Shape == List {
			rest, size := record[int(f.Offset)+8:], uint64(f.Type.Size())
			data = rest[:min(le.Uint64(data), uint64(len(rest))/size)*size]
		}
		args[n] = Arg{f.Type, f.Shape, data}
	}
	return args
}

// Numbers returns the value of each record of a numeric site, in buf.
func (l *Log) Numbers(buf *[32]float64) []float64 {
	f := l.Site.Fields[0]
	column, shift := l.Column(int(f.Offset/8)), f.Offset%8*8
	if f.Type == Float32 { // the usual case, without a branch for each value
		for i, w := range column {
			buf[i] = float64(math.Float32frombits(uint32(w >> shift)))
		}
	} else {
		for i, w := range column {
			buf[i] = f.Type.float(w >> shift)
		}
	}
	return buf[:len(column)]
}

// Arg is one argument of a record.
type Arg struct {
	Type  Type
	Shape Shape
	Bytes []byte // exactly as the program held them
}

// Len returns the number of elements.
func (a Arg) Len() int { return len(a.Bytes) / a.Type.Size() }

// Bits returns element i, with its sign extended if it is a signed integer.
func (a Arg) Bits(i int) uint64 {
	var b [8]byte
	copy(b[:], a.Bytes[i*a.Type.Size():][:a.Type.Size()])
	return a.Type.extend(le.Uint64(b[:]))
}

// Float returns element i as a number.
func (a Arg) Float(i int) float64 { return a.Type.float(a.Bits(i)) }

// Text returns a String argument. One that was cut ends in an ellipsis.
func (a Arg) Text() string {
	if s, _, whole := bytes.Cut(a.Bytes, []byte{0}); whole {
		return string(s)
	}
	return string(a.Bytes) + "…"
}

// extend returns the element in the low bits of w as 64 bits.
func (t Type) extend(w uint64) uint64 {
	spare := 64 - 8*t.Size()
	if t.Signed() {
		return uint64(int64(w<<spare) >> spare)
	}
	return w << spare >> spare
}

func (t Type) float(w uint64) float64 {
	switch {
	case t == Float64:
		return math.Float64frombits(w)
	case t == Float32:
		return float64(math.Float32frombits(uint32(w)))
	case t == BFloat16:
		return float64(math.Float32frombits(uint32(w) << 16))
	case t == Float16:
		return float64(float16.Frombits(uint16(w)).Float32())
	case t.Signed():
		return float64(int64(t.extend(w)))
	}
	return float64(t.extend(w))
}
