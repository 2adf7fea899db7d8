package ptx

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// mix counts a basic block's instructions by class. It has these keys too, all for one thread:
//
//	flops16, flops, flops64   FLOPs in half, single and double precision
//	expanded                  about how many more machine instructions there are than PTX instructions
//	expanded64                about how many take the FP64 unit, besides one for each of the class float_double
type mix map[string]int

var flopsKeys = map[string]string{"half": "flops16", "single": "flops", "double": "flops64"}

func (m mix) add(o *op) {
	d := o.definition()
	if d == nil {
		m["other"]++
		return
	}

	class := o.class(d)
	m[class]++
	m.count("expanded", o.machineInstructions()-1)

	if o.guard == unguarded { // a guarded instruction's FLOPs have a probe of their own
		m.addFlops(o)
	}

	takesFP64Unit := o.has("f64") && (d.class == arithmetic || o.is("setp", "set", "cvt") || class == "special")
	if takesFP64Unit {
		m.count("expanded64", o.machineInstructions())
	}
	if class == "float_double" {
		m.count("expanded64", -1)
	}
}

func (m mix) addFlops(o *op) { m.count(flopsKeys[o.precision()], o.flops()) }

// flops returns what one thread does in an instruction.
func (o *op) flops() int {
	d := o.definition()
	switch {
	case d == nil || o.precision() == "":
		return 0
	case o.has("f32x2", "f16x2", "bf16x2"):
		return 2 * d.flops
	}
	return d.flops
}

func (o *op) hasGuardedFlops() bool { return o.guard != unguarded && o.flops() > 0 }

// count leaves out a key whose count is 0.
func (m mix) count(key string, n int) {
	m[key] += n
	if m[key] == 0 {
		delete(m, key)
	}
}

// String returns the form that package tracegen reads, such as "control=1 float_single=2 flops=3".
func (m mix) String() string {
	var counts []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		counts = append(counts, fmt.Sprintf("%s=%d", key, m[key]))
	}
	return strings.Join(counts, " ")
}

// class returns an instruction's class in a mix.
func (o *op) class(d *definition) string {
	precision := o.precision()
	switch {
	case d.class == arithmetic && precision != "":
		return "float_" + precision
	case d.class == arithmetic:
		return "integer_arithmetic"
	case d.class == comparison && precision != "":
		return "float_comparison"
	case d.class == comparison:
		return "integer_comparison"
	case d.class == memory && o.isOnChip():
		return "memory_on_chip"
	case d.class == memory:
		return "memory_off_chip"
	}
	return d.class
}

// precision names the widest of the instruction's floating-point types, and returns "" if it has none.
func (o *op) precision() string {
	switch {
	case o.has("f64"):
		return "double"
	case o.has("f32", "f32x2"):
		return "single"
	case o.has("f16", "bf16", "f16x2", "bf16x2"):
		return "half"
	}
	return ""
}

// machineInstructions is roughly what ptxas makes of an instruction. No GPU divides or takes exact roots in one step.
func (o *op) machineInstructions() int {
	const (
		floatRoutine      = 10
		integerDivision   = 25
		integer64Division = 80
		integer64Product  = 4
	)
	isInteger64 := o.has("u64", "s64")
	switch {
	case o.is("div", "rem") && isInteger64:
		return integer64Division
	case o.is("div", "rem") && o.precision() == "":
		return integerDivision
	case o.is("mul", "mad") && isInteger64:
		return integer64Product
	case o.is("div", "sqrt", "rcp", "rsqrt") && (o.has("f64") || !o.has("approx", "full")):
		return floatRoutine
	case o.is("div") || o.has("f32x2"):
		return 2
	}
	return 1
}

func (o *op) isOnChip() bool {
	return o.has("shared", "shared::cta", "shared::cluster", "const", "param", "param::entry", "param::func")
}
