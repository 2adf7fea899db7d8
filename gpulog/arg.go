package gpulog

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Field says where one argument lies in a site's records, and what it is.
type Field struct {
	Type   Type
	Shape  Shape
	Count  uint16 // elements; for a list, none are in the fixed part
	Offset uint16 // bytes from the start of the record
	_      uint16
}

// listLengthBytes is the size of the length that comes before a list's elements.
const listLengthBytes = 8

// size returns the bytes that the field takes in the fixed part of a record.
func (f Field) size() int {
	if f.Shape == List {
		return listLengthBytes
	}
	return int(f.Count) * f.Type.Size()
}

func (f Field) valid() bool {
	if f.Type >= types || f.Shape >= shapes {
		return false
	}
	aligned := int(f.Offset)%f.Type.Size() == 0
	return aligned && (f.Shape != Scalar || f.Count == 1)
}

// arg returns the field's part of a record.
func (f Field) arg(record []byte) Arg {
	rest := record[f.Offset:]
	if f.Shape != List {
		return Arg{Type: f.Type, Shape: f.Shape, Bytes: rest[:f.size()]}
	}

	elements := rest[listLengthBytes:]
	size := uint64(f.Type.Size())
	length := min(binary.LittleEndian.Uint64(rest), uint64(len(elements))/size)
	return Arg{Type: f.Type, Shape: f.Shape, Bytes: elements[:length*size]}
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
	size := a.Type.Size()
	var word [frames.WordBytes]byte
	copy(word[:], a.Bytes[i*size:][:size])
	return a.Type.extend(binary.LittleEndian.Uint64(word[:]))
}

// Float returns element i as a number.
func (a Arg) Float(i int) float64 { return a.Type.float(a.Bits(i)) }

// Text returns a String argument. One that was cut ends in an ellipsis.
func (a Arg) Text() string {
	if text, _, whole := bytes.Cut(a.Bytes, []byte{0}); whole {
		return string(text)
	}
	return string(a.Bytes) + "…"
}

// Shape says how a field's elements are arranged.
type Shape uint8

// The shapes of a field.
const (
	Scalar Shape = iota
	Vector       // such as float4
	Array
	List   // a 64-bit length, with the elements after it, at the record's end
	String // characters up to a NUL; with none, the string was cut
	Struct // bytes
	shapes
)

// Type is the type of a field's elements.
type Type uint8

// The types of an element.
const (
	Int8 Type = iota
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Bool
	Pointer
	types
)

var typeSizes = [types]uint8{
	Int8: 1, Int16: 2, Int32: 4, Int64: 8,
	Uint8: 1, Uint16: 2, Uint32: 4, Uint64: 8,
	Float16: 2, BFloat16: 2, Float32: 4, Float64: 8,
	Bool: 1, Pointer: 8,
}

// Size returns the bytes in one element.
func (t Type) Size() int { return int(typeSizes[t]) }

// Signed reports whether t is a signed integer.
func (t Type) Signed() bool { return t <= Int64 }

// Float reports whether t is a floating-point type.
func (t Type) Float() bool { return t >= Float16 && t <= Float64 }

// extend returns the element in the low bits of word as 64 bits.
func (t Type) extend(word uint64) uint64 {
	unused := 64 - 8*t.Size()
	if t.Signed() {
		return uint64(int64(word<<unused) >> unused)
	}
	return word << unused >> unused
}

// float returns the element in the low bits of word as a number.
func (t Type) float(word uint64) float64 {
	switch {
	case t == Float64:
		return math.Float64frombits(word)
	case t == Float32:
		return float64(math.Float32frombits(uint32(word)))
	case t == BFloat16: // the high half of a float32
		return float64(math.Float32frombits(uint32(word) << 16))
	case t == Float16:
		return float64(float16.Frombits(uint16(word)).Float32())
	case t.Signed():
		return float64(int64(t.extend(word)))
	}
	return float64(t.extend(word))
}
