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
	rest := strings.TrimSuffix(text, ";")
	if strings.HasPrefix(rest, "@") {
		guard := guardSyntax.FindString(rest)
		o.guard = withoutSpace(guard)
		rest = rest[len(guard):]
	}

	o.name, rest = cutWord(rest)
	for strings.HasPrefix(rest, ".") {
		var modifier string
		modifier, rest = cutWord(rest[1:])
		o.modifiers = append(o.modifiers, modifier)
	}
	o.operands = rest
	return o
}

// cutWord splits text after the name or the modifier that it starts with. Space may come before a modifier's dot.
func cutWord(text string) (word, rest string) {
	end := strings.IndexAny(text, ". \t\r\n[({%$")
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

// opcode returns the name with its modifiers, cut to a length that suits a message.
func (o *op) opcode() string {
	const longest = 80
	whole := strings.Join(append([]string{o.name}, o.modifiers...), ".")
	return whole[:min(len(whole), longest)]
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
