package ptx

import (
	"slices"
	"strings"
)

// op is an instruction taken apart. The examples are from "@!%p1 ld.global.f32 %f1, [%rd1];".
type op struct {
	guard     string   // "@!%p1", or "" if it always runs
	name      string   // "ld"
	modifiers []string // "global" and "f32"
	operands  string   // "%f1, [%rd1]"
}

// parseOp takes the text of an instruction statement, which ends with a semicolon.
func parseOp(text string) op {
	var o op
	if match := instructionSyntax.FindStringSubmatch(text); match != nil {
		guard := match[1]
		o.guard = withoutSpace(guard)
		text = text[len(guard):]
	}

	opcode := strings.TrimSuffix(text, ";")
	if end := strings.IndexAny(opcode, " \t\r\n[({"); end >= 0 {
		o.operands = strings.TrimSpace(opcode[end:])
		opcode = opcode[:end]
	}

	parts := strings.Split(opcode, ".")
	o.name = parts[0]
	o.modifiers = parts[1:]
	return o
}

// is reports whether the instruction has one of the names.
func (o *op) is(names ...string) bool {
	return slices.Contains(names, o.name)
}

// has reports whether the instruction has any of the modifiers.
func (o *op) has(modifiers ...string) bool {
	for _, own := range o.modifiers {
		if slices.Contains(modifiers, own) {
			return true
		}
	}
	return false
}

func (o *op) endsBasicBlock() bool {
	return o.is("bra", "brx", "ret", "exit")
}

// isBlockBarrier reports a barrier that all of a block's threads wait at. Such a barrier has no thread count.
func (o *op) isBlockBarrier() bool {
	if !o.is("bar", "barrier") || o.has("warp", "arrive", "cluster") {
		return false
	}
	// The one operand is the barrier's number. A reduction also has a result and a predicate.
	operands := 1 + strings.Count(o.operands, ",")
	return operands == 1 || o.has("red") && operands == 3
}

func (o *op) isWarpBarrier() bool {
	return o.is("bar") && o.has("warp")
}

// opaque names an instruction whose accesses or ordering no probe records, and returns "" for any other.
func (o *op) opaque() string {
	switch {
	case o.is("call"):
		return "calls to device functions"
	case o.is("cp") && o.has("async"):
		return "cp.async"
	case o.is("wgmma", "wmma", "tcgen05", "mbarrier", "tex", "tld4", "suld", "sust", "multimem", "cp"):
		return o.name
	case o.is("ld", "st", "atom", "red", "barrier") && o.has("shared::cluster", "cluster"):
		return "clusters"
	case o.is("bar", "barrier") && !o.has("warp") && !o.isBlockBarrier():
		return "partial barriers"
	}
	return ""
}
