package ptx

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// locSyntax matches a .loc directive. Its groups are the file's number and the line.
var locSyntax = regexp.MustCompile(`^\.loc\s+(\d+)\s+(\d+)`)

// writeBody writes the body again, with probes and with its labels renamed.
func (k *kernel) writeBody() error {
	depth := 0
	inBasicBlock := false
	for i, s := range k.body {
		depth += s.depthChange()
		k.registers.follow(s)
		if k.registers.declared > maxRegisterNames {
			return tooMany(s.line, "names of registers", maxRegisterNames)
		}

		switch s.kind {
		case directive:
			isLocation := k.readLocation(s.text)
			// The copy is in the same scope as the original, and so shares its outermost declarations.
			if depth == 0 && !isLocation && !isRepeated(s.text) {
				continue
			}
		case label:
			if k.isBranchTarget(s) {
				inBasicBlock = false
			}
		case instruction:
			if !k.hasLineInfo {
				k.at.line = s.line
			}
			if !inBasicBlock {
				k.probeBasicBlock(k.body[i:])
			}
			o := parseOp(s.text)
			k.probeInstruction(&o, s.line)
			inBasicBlock = !o.endsBasicBlock()
		}

		names, _ := labelOperands(s)
		k.emit("%s%s", strings.TrimSuffix(s.text, names), identifierSyntax.ReplaceAllStringFunc(names, k.renameLabel))
	}
	return nil
}

// readLocation reports whether a directive is a .loc. If so, the probes that follow are at its line.
func (k *kernel) readLocation(directive string) bool {
	match := locSyntax.FindStringSubmatch(directive)
	if match == nil {
		return false
	}
	line, _ := strconv.Atoi(match[2])
	k.at = location{file: k.module.files[match[1]], line: line}
	k.hasLineInfo = true
	return true
}

// isRepeated reports a directive that belongs to its place in the code, so that the copy needs its own.
func isRepeated(directive string) bool {
	switch firstField(directive) {
	case ".pragma", ".branchtargets", ".calltargets", ".callprototype":
		return true
	}
	return false
}

// renameLabel returns an identifier as the copy spells it.
func (k *kernel) renameLabel(identifier string) string {
	if _, isLabel := k.labels[identifier]; isLabel {
		return identifier + "_gpulog"
	}
	return identifier
}

// isBranchTarget reports a label that starts a basic block.
func (k *kernel) isBranchTarget(s statement) bool {
	return s.kind == label && k.labels[labelName(s)]
}

// probeBasicBlock writes the probe of the basic block that rest starts with, and those for what is opaque in it.
func (k *kernel) probeBasicBlock(rest []statement) {
	k.basicBlocks++
	instructions := mix{}
	for _, s := range rest {
		if k.isBranchTarget(s) {
			break
		}
		if s.kind != instruction {
			continue
		}
		o := parseOp(s.text)
		instructions.add(&o)
		k.probeOpaque(o.opaque(), s.line)
		if o.endsBasicBlock() {
			break
		}
	}
	k.probeMark(unguarded, fmt.Sprintf("block #%d|%s", k.basicBlocks-1, instructions))
}

// probeOpaque tells of a kind of opaque instruction: the analyses once for each basic block, and the user once.
// So one that the probed threads never reach, such as a failed assertion's call, costs no verdict.
func (k *kernel) probeOpaque(what opaque, line int) {
	if what.name == "" || k.lastOpaque[what] == k.basicBlocks {
		return
	}
	if k.lastOpaque[what] == 0 {
		k.module.note(line, "no probe sees the effects of "+what.name)
	}
	k.lastOpaque[what] = k.basicBlocks
	k.probeMark(unguarded, "opaque "+what.name+"|"+what.hides)
}

// canLocate reports whether a probe can work out the bytes that an access touches.
func (k *kernel) canLocate(a access) bool {
	bits, isRegister := k.registers.bits(a.base)
	switch {
	case a.base == "" || a.bytes == 0:
		return false
	case a.space == genericSpace:
		return bits == 64 && !k.hasOtherSpaces
	}
	return !isRegister || bits == 32 || bits == 64
}

// probeInstruction writes the probe that goes before an instruction, if its kind has one.
func (k *kernel) probeInstruction(o *op, line int) {
	a, isAccess := o.access()
	switch {
	case isAccess && k.canLocate(a):
		k.probeAccess(o.guard, a)
	case isAccess:
		k.probeOpaque(opaque{name: "accesses at addresses that are not understood", hides: allAccesses}, line)
	case o.is("bra") && o.guard != unguarded:
		k.probeBranch(o.guard)
	case o.hasGuardedFlops():
		flops := mix{}
		flops.addFlops(o)
		k.probeMark(o.guard, "flops |"+flops.String())
	case o.isBlockBarrier():
		k.probeMark(o.guard, "barrier")
	case o.isWarpBarrier():
		k.probeMark(o.guard, "warp_barrier")
	}
}
