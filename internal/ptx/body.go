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
func (k *kernel) writeBody() {
	depth := 0
	inBasicBlock := false
	for i, s := range k.body {
		depth += s.depthChange()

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
			k.probeInstruction(&o)
			inBasicBlock = !o.endsBasicBlock()
		}

		k.emit("%s", identifierSyntax.ReplaceAllStringFunc(s.text, k.renameLabel))
	}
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

// isBranchTarget reports a label that starts a basic block. An indirect call names its prototype by a label too.
func (k *kernel) isBranchTarget(s statement) bool {
	return s.kind == label && k.labels[labelName(s)] && !strings.Contains(s.text, "prototype")
}

// probeBasicBlock writes the probe of the basic block that rest starts with.
func (k *kernel) probeBasicBlock(rest []statement) {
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
		if o.endsBasicBlock() {
			break
		}
	}

	k.probeMark(unguarded, fmt.Sprintf("block #%d|%s", k.basicBlocks, instructions))
	k.basicBlocks++
}

// probeInstruction writes the probe that goes before an instruction, if its kind has one.
func (k *kernel) probeInstruction(o *op) {
	a, isAccess := o.access()
	switch {
	case isAccess:
		k.probeAccess(o.guard, a)
	case o.is("bra") && o.guard != unguarded:
		k.probeBranch(o.guard)
	case o.isBlockBarrier():
		k.probeMark(o.guard, "barrier")
	case o.isWarpBarrier():
		k.probeMark(o.guard, "warp_barrier")
	}
}
