package gpulog

import (
	"fmt"
	"path"
	"strings"
)

// Site is a place in a program that logs.
type Site struct {
	ID     uint64
	File   string
	Format string // printf's for a Line, and otherwise the name of the value
	Line   uint32
	Level  Level
	Kind   SiteKind
	Fields []Field
}

// Label names the site in a way that survives a shift of line numbers.
func (s *Site) Label() string { return path.Base(s.File) + ": " + strings.TrimRight(s.Format, "\n") }

// Level is the severity of a site.
type Level uint8

// The levels. Off is only a threshold.
const (
	Debug Level = iota
	Info
	Warn
	Error
	Off
)

func (l Level) String() string { return word(l, "debug", "info", "warn", "error", "off") }

// ParseLevel returns the level with the given name, in any letter case.
func ParseLevel(name string) (Level, error) {
	for l := Debug; l <= Off; l++ {
		if strings.EqualFold(name, l.String()) {
			return l, nil
		}
	}
	return 0, fmt.Errorf("unknown level %q: use debug, info, warn, error or off", name)
}

// SiteKind says what a site's records are for.
type SiteKind uint8

// The kinds of site. Those from Value to Timer have one number as their only field.
const (
	Line SiteKind = iota
	Value
	Counter
	Gauge
	Timer // nanoseconds
	Probe // an event for package tracegen
)

func (k SiteKind) String() string {
	return word(k, "line", "value", "counter", "gauge", "timer", "probe")
}

// Numeric reports whether the site's records are one number each.
func (k SiteKind) Numeric() bool { return k >= Value && k <= Timer }

// Field says where one argument lies in a record, and what it is.
type Field struct {
	Type   Type
	Shape  Shape
	Count  uint16 // elements; for a List, none are in the fixed part
	Offset uint16
	_      uint16
}

// size returns the bytes that the field takes in the fixed part of a record.
func (f Field) size() int {
	if f.Shape == List {
		return 8
	}
	return int(f.Count) * f.Type.Size()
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

// Size returns the bytes in one element.
func (t Type) Size() int { return int([types]uint8{1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 1, 8}[t]) }

// Signed reports whether t is a signed integer.
func (t Type) Signed() bool { return t <= Int64 }

// Float reports whether t is a floating-point type.
func (t Type) Float() bool { return t >= Float16 && t <= Float64 }

// fits reports whether records of the given length hold all of the site's fields.
func (s *Site) fits(words int) bool {
	for _, f := range s.Fields {
		if int(f.Offset)+f.size() > words*8 {
			return false
		}
	}
	return true
}

func (s *Site) valid() bool {
	for _, f := range s.Fields {
		if f.Type >= types || f.Shape >= shapes || f.Shape == Scalar && f.Count != 1 || int(f.Offset)%f.Type.Size() != 0 {
			return false
		}
	}
	return s.Level < Off && (!s.Kind.Numeric() || len(s.Fields) == 1 && s.Fields[0].Shape == Scalar)
}
