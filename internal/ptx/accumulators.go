package ptx

import "strings"

// A wgmma can be told to discard what its accumulators hold. ptxas 12.9 and 13.0 may then take an earlier value in one
// of them for unused, and lose it at a call. Compilers give such values registers of their own; people may not.

// borrowedAccumulator returns the first instruction that reads such a value from before a probe, or nil.
func (k *kernel) borrowedAccumulator() *statement {
	const byWgmma = 0
	writtenAfter := map[string]int{} // by accumulator: how many probes came before the write of its value
	for _, name := range k.discardedAccumulators() {
		writtenAfter[name] = byWgmma
	}

	probes := 1
	for s, o := range k.instructions {
		if o.hasProbe() {
			probes++
		}
		written, read := o.splitOperands()
		now := probes
		if o.is("wgmma") {
			now = byWgmma
		}

		for name := range strings.FieldsFuncSeq(read, separatesNames) {
			if when := writtenAfter[name]; when != byWgmma && when < probes {
				return s
			}
		}
		for name := range strings.FieldsFuncSeq(written, separatesNames) {
			if _, isAccumulator := writtenAfter[name]; isAccumulator {
				writtenAfter[name] = now
			}
		}
	}
	return nil
}

// instructions is an iterator over the body's instructions.
func (k *kernel) instructions(yield func(*statement, *op) bool) {
	for i := range k.body {
		if k.body[i].kind != instruction {
			continue
		}
		if o := parseOp(k.body[i].text); !yield(&k.body[i], &o) {
			return
		}
	}
}

// discardedAccumulators returns those of each wgmma that is not plainly told to add to them.
func (k *kernel) discardedAccumulators() []string {
	isTrue := map[string]bool{"1": true}
	var names []string
	for _, o := range k.instructions {
		written, read := o.splitOperands()
		switch {
		case o.is("mov") && o.has("pred"):
			isTrue[withoutSpace(written)] = strings.Trim(withoutSpace(read), "-") == "1"
		case o.has("mma_async") && !isTrue[o.scaleOperand()] && len(names) < maxRegisterNames:
			names = append(names, strings.FieldsFunc(written, separatesNames)...)
		}
	}
	return names
}

// scaleOperand returns the operand that tells a wgmma whether to add to its accumulators, or "".
func (o *op) scaleOperand() string {
	place := 3 // after the three matrices
	if o.has("sp") {
		place += 2 // and the metadata with its selector
	}
	operands := strings.Split(withoutSpace(vectorSyntax.ReplaceAllString(o.operands, "vector")), ",")
	if place >= len(operands) {
		return ""
	}
	return operands[place]
}

// splitOperands returns the operand that an instruction writes, which is its first unless that is an address, and the
// others.
func (o *op) splitOperands() (written, read string) {
	switch {
	case strings.HasPrefix(o.operands, "["):
		return "", o.operands
	case strings.HasPrefix(o.operands, "{"):
		written, read, _ = strings.Cut(o.operands, "}")
	default:
		written, read, _ = strings.Cut(o.operands, ",")
	}
	return written, read
}
