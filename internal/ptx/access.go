package ptx

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// access is what a memory instruction touches.
type access struct {
	kind   string // "load", "store" or "atomic", as package tracegen names them
	space  space
	base   string // a register or a variable
	offset string // a constant
	bytes  int    // for each thread
	lanes  int    // how many of a warp's lanes give an address, or 0 for all
}

// space is a state space, as PTX calls a kind of memory.
type space int

const (
	genericSpace space = iota // the address itself tells, when the kernel runs
	globalSpace
	sharedSpace
)

// In ldmatrix and stmatrix, each lane gives the address of one row.
const (
	matrixRows     = 8
	matrixRowBytes = 16
)

var (
	// addressSyntax matches "[base]" and "[base+offset]".
	addressSyntax = regexp.MustCompile(`\[\s*([%\w$]+)\s*(?:\+?\s*(-?\s*\w+)\s*)?\]`)
	// typeSyntax matches a type such as "u32" or "f16x2". Its groups are the bits and the mark of a pair.
	typeSyntax = regexp.MustCompile(`^(?:[bsuf]|bf)(\d+)(x2)?$`)
)

// access describes a memory instruction. It reports false for any instruction whose access gets no probe.
func (o *op) access() (access, bool) {
	addresses := addressSyntax.FindAllStringSubmatch(o.operands, 2)
	kind := o.accessKind()
	if len(addresses) == 0 || kind == "" || !o.isObservable() {
		return access{}, false
	}

	a := access{kind: kind, space: o.space(), bytes: o.elementBytes() * o.elements()}
	address := addresses[0]
	switch o.name {
	case "ldmatrix", "stmatrix":
		a.bytes = matrixRowBytes
		a.lanes = matrixRows * o.elements()
	case "cp":
		// The operands are the destination, the source and the size. The probe is for the load from the source.
		operands := strings.Split(o.operands, ",")
		if len(addresses) < 2 || len(operands) < 3 {
			return access{}, false
		}
		size, _ := strconv.ParseInt(strings.TrimSpace(operands[2]), 0, 32) // 0 if it is a register
		a.bytes = int(size)
		a.space = globalSpace
		address = addresses[1]
	}

	a.base = address[1]
	a.offset = cmp.Or(withoutSpace(address[2]), "0")
	return a, a.bytes > 0
}

// accessKind returns "" for an instruction that does not read or write memory.
func (o *op) accessKind() string {
	var kind string
	switch o.name {
	case "ld", "ldu", "ldmatrix", "cp":
		kind = "load"
	case "st", "stmatrix":
		kind = "store"
	case "atom", "red":
		kind = "atomic"
	default:
		return ""
	}
	if o.has("relaxed", "acquire", "release") {
		return "atomic"
	}
	return kind
}

// isObservable is false for memory that is constant or belongs to one thread, which no analysis is about,
// and for an access that happens in another block's memory or at another time.
func (o *op) isObservable() bool {
	isPrivate := o.has("param", "param::entry", "param::func", "const", "local")
	isElsewhere := o.has("shared::cluster", "bulk", "mbarrier")
	isLater := o.has("async") && !o.is("cp")
	return !isPrivate && !isElsewhere && !isLater
}

func (o *op) space() space {
	switch {
	case o.has("shared", "shared::cta"):
		return sharedSpace
	case o.has("global"):
		return globalSpace
	}
	return genericSpace
}

// elementBytes returns the size of the last type among the modifiers, or 0.
func (o *op) elementBytes() int {
	bytes := 0
	for _, modifier := range o.modifiers {
		match := typeSyntax.FindStringSubmatch(modifier)
		if match == nil {
			continue
		}
		bits, _ := strconv.Atoi(match[1])
		bytes = bits / 8
		if isPair := match[2] != ""; isPair {
			bytes *= 2
		}
	}
	return bytes
}

// elements returns the length of the instruction's vector, or its number of matrices.
func (o *op) elements() int {
	switch {
	case o.has("v8"):
		return 8
	case o.has("v4", "x4"):
		return 4
	case o.has("v2", "x2"):
		return 2
	}
	return 1
}
