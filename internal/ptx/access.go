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
	base   string   // a register or a variable; "" if the address has another form
	offset string   // a constant
	bytes  int      // for each thread; 0 if not known
	lanes  int      // how many of a warp's lanes give an address, or 0 for all
	values []string // that a st writes
	// limit is the operand by which a cp.async reads less: a number of bytes, or a predicate to read none.
	limit string
}

// space is a state space, as PTX calls a kind of memory.
type space int

const (
	genericSpace space = iota // the address itself tells, when the kernel runs
	globalSpace
	sharedSpace
)

// In ldmatrix and stmatrix, each lane gives the address of one row. In every shape, that has 16 bytes in memory.
const matrixRowBytes = 16

var (
	// addressSyntax matches the operands "[base]" and "[base+offset]", where the offset may be a sum.
	addressSyntax = regexp.MustCompile(`(?:^|,)\s*\[\s*([A-Za-z_$%][\w$]*)\s*(?:\+((?:\s*[-+]?\s*\d\w*)+)\s*)?\]`)
	// typeSyntax matches a type such as "u32" or "f16x2". Its groups are the bits and the mark of a pair.
	typeSyntax = regexp.MustCompile(`^(?:[bsuf]|bf)(\d+)(x2)?$`)
)

// access describes a memory instruction. It reports false for any instruction that is not to get such a probe.
func (o *op) access() (access, bool) {
	kind := o.accessKind()
	if kind == "" || !o.isObservable() || o.definition() == nil {
		return access{}, false
	}

	a := access{kind: kind, space: o.space(), values: o.storedValues()}
	operands := o.operands
	switch o.name {
	case "ldmatrix", "stmatrix":
		a.bytes = matrixRowBytes
		a.lanes = o.matrixRows() * o.elements()
	case "cp":
		_, operands, _ = strings.Cut(operands, ",") // the probe is for the load from the source
		a.space = globalSpace
		a.bytes, a.limit = o.copySize()
	default:
		a.bytes = o.elementBytes() * o.elements()
	}

	if address := addressSyntax.FindStringSubmatch(operands); address != nil {
		a.base = address[1]
		a.offset = cmp.Or(withoutSpace(address[2]), "0")
	}
	return a, true
}

// copySize reads the operands of cp.async: destination, source and size, and perhaps a limit and a cache policy.
func (o *op) copySize() (bytes int, limit string) {
	operands := strings.Split(withoutSpace(o.operands), ",")
	if o.has("L2::cache_hint") {
		operands = operands[:len(operands)-1]
	}
	if len(operands) < 3 {
		return 0, ""
	}
	if len(operands) > 3 {
		limit = operands[3]
	}
	return number(operands[2]), limit
}

// number returns the value of a constant, or 0 for anything else.
func number(text string) int {
	value, err := strconv.ParseUint(strings.TrimSuffix(text, "U"), 0, 31)
	if err != nil {
		return 0
	}
	return int(value)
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
	if o.is("cp") {
		return o.has("ca", "cg")
	}
	isPrivate := o.has("param", "param::entry", "param::func", "const", "local")
	return !isPrivate && !o.has("shared::cluster", "bulk", "async")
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
		bytes = number(match[1]) / 8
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

// matrixRows returns the rows that one matrix has in memory. The shape m16n8 is always stored transposed.
func (o *op) matrixRows() int {
	if o.has("m16n16") {
		return 16
	}
	return 8
}
