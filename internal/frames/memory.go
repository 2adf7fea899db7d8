package frames

import "unsafe"

// These functions give another view of the same memory, and copy nothing. Their type must hold no pointers.
// The format is little-endian, as is every supported machine.

// Bytes views values as bytes.
func Bytes[T any](values []T) []byte {
	size := len(values) * int(unsafe.Sizeof(values[0]))
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size)
}

// Words views values as words.
func Words[T any](values []T) []uint64 {
	size := len(values) * int(unsafe.Sizeof(values[0]))
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(values))), size/WordBytes)
}

// At views the start of memory as a T. The caller checks that memory is long enough.
func At[T any](memory []byte) *T { return (*T)(unsafe.Pointer(unsafe.SliceData(memory))) }

// One views a value as a slice of one.
func One[T any](value *T) []T { return unsafe.Slice(value, 1) }
