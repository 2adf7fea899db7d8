package ptx

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func among(name, list string) bool { return slices.Contains(strings.Fields(list), name) }

// class returns an instruction's class in the mix, and the FLOPs that one thread does in it.
func (o *op) class() (class string, flops int) {
	half, single, double := o.has("f16", "bf16", "f16x2", "bf16x2"), o.has("f32"), o.has("f64")
	switch {
	case among(o.name, "mma wmma wgmma tcgen05"):
		return "tensor", 0
	case among(o.name, "ld ldu st atom red ldmatrix stmatrix") && o.has("shared", "shared::cta", "shared::cluster", "const", "param"):
		return "memory_on_chip", 0
	case among(o.name, "ld ldu st atom red cp tex tld4 suld sust prefetch"):
		return "memory_off_chip", 0
	case among(o.name, "bra brx call ret exit trap"):
		return "control", 0
	case among(o.name, "bar barrier mbarrier membar fence vote shfl match redux activemask elect"):
		return "parallelism", 0
	case among(o.name, "sin cos ex2 lg2 sqrt rsqrt rcp tanh"):
		return "special", 1
	case among(o.name, "setp set selp slct") && (half || single || double):
		return "float_comparison", 0
	case among(o.name, "setp set selp slct"):
		return "integer_comparison", 0
	case among(o.name, "and or xor not cnot shl shr shf lop3 bfe bfi brev popc clz prmt"):
		return "integer_logic", 0
	case !among(o.name, "add sub mul mad fma div rem abs neg min max addc subc madc mul24 mad24 sad dp4a dp2a copysign"):
		return "other", 0
	case !half && !single && !double:
		return "integer_arithmetic", 0
	}
	if among(o.name, "add sub mul div") {
		flops = 1
	} else if among(o.name, "mad fma") {
		flops = 2
	}
	switch {
	case double:
		return "float_double", flops
	case half: // a pair takes the time of one single
		return "float_half", flops
	}
	return "float_single", flops
}

// opaque names an instruction whose accesses or ordering no probe records, or returns "".
func (o *op) opaque() string {
	switch {
	case o.name == "call":
		return "calls to device functions"
	case o.name == "cp" && o.has("async"):
		return "cp.async"
	case among(o.name, "wgmma wmma tcgen05 mbarrier tex tld4 suld sust multimem cp"):
		return o.name
	case o.has("shared::cluster", "cluster") && among(o.name, "ld st atom red barrier"):
		return "clusters"
	case among(o.name, "bar barrier") && !o.has("warp") && !o.wholeBarrier():
		return "partial barriers"
	}
	return ""
}

// wholeBarrier reports a barrier that all of the block's threads wait at, which has no thread count.
func (o *op) wholeBarrier() bool {
	commas := strings.Count(o.operands, ",")
	return among(o.name, "bar barrier") && !o.has("warp", "arrive", "cluster") && (commas == 0 || o.has("red") && commas == 2)
}

// access is what a memory instruction touches.
type access struct {
	kind         string // as package tracegen names it
	space        string // "global", "shared" or "" for a generic address
	base, offset string
	bytes        int
	lanes        int // only so many lanes give an address, or 0 for all
}

var (
	address  = regexp.MustCompile(`\[\s*([%\w$]+)\s*(?:\+?\s*(-?\s*\w+)\s*)?\]`)
	typeName = regexp.MustCompile(`^(?:[bsuf]|bf)(\d+)(x2)?$`)
)

// access reports false for other instructions, and for memory that belongs to one thread or is constant.
func (o *op) access() (a access, ok bool) {
	addresses := address.FindAllStringSubmatch(o.operands, 2)
	if len(addresses) == 0 || o.has("param", "param::entry", "param::func", "const", "local", "shared::cluster", "bulk", "mbarrier") || o.name != "cp" && o.has("async") {
		return a, false
	}
	at, width := addresses[0], 1
	for _, m := range o.modifiers {
		if t := typeName.FindStringSubmatch(m); t != nil {
			bits, _ := strconv.Atoi(t[1])
			a.bytes = bits / 8 * (1 + len(t[2])/2)
		} else if among(m, "v2 v4 v8 x1 x2 x4") {
			width = int(m[1] - '0')
		}
	}
	if a.bytes *= width; o.has("shared", "shared::cta") {
		a.space = "shared"
	} else if o.has("global") {
		a.space = "global"
	}
	switch o.name {
	case "ld", "ldu":
		a.kind = "load"
	case "st":
		a.kind = "store"
	case "atom", "red":
		a.kind = "atomic"
	case "ldmatrix", "stmatrix": // eight lanes give the rows of each matrix
		a.kind, a.bytes, a.lanes = map[byte]string{'l': "load", 's': "store"}[o.name[0]], 16, 8*width
	case "cp":
		operands := strings.Split(o.operands, ",")
		if len(addresses) < 2 || len(operands) < 3 {
			return a, false
		}
		size, _ := strconv.ParseInt(strings.TrimSpace(operands[2]), 0, 32)
		a.kind, a.space, a.bytes, at = "load", "global", int(size), addresses[1]
	}
	if o.has("relaxed", "acquire", "release") && a.kind != "" {
		a.kind = "atomic"
	}
	a.base, a.offset = at[1], strings.Join(strings.Fields(at[2]), "")
	return a, a.kind != "" && a.bytes > 0
}
