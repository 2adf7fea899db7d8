package ptx

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// mix counts a basic block's instructions by class. The keys "flops" and "flops64" hold one thread's FLOPs.
type mix map[string]int

func (m mix) add(o *op) {
	class, flops := o.class()
	m[class]++

	switch {
	case flops == 0:
	case o.has("f64"):
		m["flops64"] += flops
	default:
		m["flops"] += flops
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

// class returns an instruction's class in a mix, and the FLOPs that one thread does in it.
func (o *op) class() (class string, flops int) {
	switch o.name {
	case "mma", "wmma", "wgmma", "tcgen05":
		return "tensor", 0
	case "ld", "ldu", "st", "atom", "red":
		if o.isOnChip() {
			return "memory_on_chip", 0
		}
		return "memory_off_chip", 0
	case "ldmatrix", "stmatrix":
		if o.isOnChip() {
			return "memory_on_chip", 0
		}
	case "cp", "tex", "tld4", "suld", "sust", "prefetch":
		return "memory_off_chip", 0
	case "bra", "brx", "call", "ret", "exit", "trap":
		return "control", 0
	case "bar", "barrier", "mbarrier", "membar", "fence", "vote", "shfl", "match", "redux", "activemask", "elect":
		return "parallelism", 0
	case "sin", "cos", "ex2", "lg2", "sqrt", "rsqrt", "rcp", "tanh":
		return "special", 1
	case "setp", "set", "selp", "slct":
		if o.precision() != "" {
			return "float_comparison", 0
		}
		return "integer_comparison", 0
	case "and", "or", "xor", "not", "cnot", "shl", "shr", "shf", "lop3", "bfe", "bfi", "brev", "popc", "clz", "prmt":
		return "integer_logic", 0
	case "mad", "fma":
		return o.arithmeticClass(2)
	case "add", "sub", "mul", "div":
		return o.arithmeticClass(1)
	case "rem", "abs", "neg", "min", "max", "addc", "subc", "madc", "mul24", "mad24", "sad", "dp4a", "dp2a", "copysign":
		return o.arithmeticClass(0)
	}
	return "other", 0
}

// arithmeticClass classes an arithmetic instruction by its type. The FLOPs count only if that is a floating-point type.
func (o *op) arithmeticClass(flops int) (string, int) {
	precision := o.precision()
	if precision == "" {
		return "integer_arithmetic", 0
	}
	return "float_" + precision, flops
}

// precision names the instruction's floating-point type, and returns "" if it has none.
// A pair of halves counts as one value, since it takes the time of one single.
func (o *op) precision() string {
	switch {
	case o.has("f64"):
		return "double"
	case o.has("f16", "bf16", "f16x2", "bf16x2"):
		return "half"
	case o.has("f32"):
		return "single"
	}
	return ""
}

func (o *op) isOnChip() bool {
	return o.has("shared", "shared::cta", "shared::cluster", "const", "param")
}
