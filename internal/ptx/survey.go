package ptx

import "strings"

// survey reads a kernel's body before its copy is written. It returns why it can take no probes, or nil.
func (k *kernel) survey() *Note {
	k.readLabels()

	var firstCall *statement
	hasCarry := false // the carry flag was set, and no probe has come since
	hasWgmma := false
	depth := 0
	for i, s := range k.body {
		depth += s.depthChange()
		switch {
		case s.kind == directive && depth > 0 && sharedSpaceSyntax.MatchString(s.text):
			return k.obstacle(s, "it declares shared memory in an inner scope, which its probed copy would double")
		case k.isBranchTarget(s):
			hasCarry = false
		}
		if s.kind != instruction {
			continue
		}

		// A probe is a call. The function called cannot follow a change in the number of registers, or keep the carry.
		o := parseOp(s.text)
		switch {
		case o.is("setmaxnreg"):
			return k.obstacle(s, "it uses "+o.opcode())
		case o.is("addc", "subc", "madc") && !hasCarry:
			return k.obstacle(s, "a probe would come between "+o.opcode()+" and its carry")
		case o.is("call") && firstCall == nil:
			firstCall = &k.body[i]
		case o.is("wgmma"):
			hasWgmma = true
		}
		hasCarry = o.has("cc") || hasCarry && !o.hasProbe()
		k.readNeeds(&o)
	}

	if hasWgmma {
		if s := k.borrowedAccumulator(); s != nil {
			return k.obstacle(*s, "it keeps another value in an accumulator of wgmma, which ptxas may lose at a probe")
		}
	}
	if firstCall != nil && k.module.hasWideFunctions && k.registerCap() != 0 {
		return k.obstacle(*firstCall, "it may call a function that needs any number of registers; give it launch bounds")
	}
	return nil
}

func (k *kernel) obstacle(s statement, why string) *Note {
	return &Note{Line: s.line, Text: k.name + " is left as it is: " + why}
}

// hasProbe reports whether a probe may come just before or after the instruction.
func (o *op) hasProbe() bool {
	_, isAccess := o.access()
	return isAccess || o.hasGuardedFlops() || o.endsBasicBlock() || o.is("bar", "barrier")
}

// readLabels finds the kernel's labels, and which of them a branch goes to.
func (k *kernel) readLabels() {
	for _, s := range k.body {
		if s.kind == label {
			k.labels[labelName(s)] = false
		}
	}
	for _, s := range k.body {
		names, isBranch := labelOperands(s)
		if !isBranch {
			continue
		}
		for _, name := range identifierSyntax.FindAllString(names, -1) {
			if _, isLabel := k.labels[name]; isLabel {
				k.labels[name] = true
			}
		}
	}
}

// labelOperands returns the end of a statement in which labels can stand, and whether they are places to branch to.
// Other labels name an indirect call's prototype, or a list of targets.
func labelOperands(s statement) (text string, isBranch bool) {
	switch s.kind {
	case label:
		return s.text, false
	case directive:
		if targets, ok := strings.CutPrefix(s.text, ".branchtargets"); ok {
			return targets, true
		}
	case instruction:
		if o := parseOp(s.text); o.is("bra", "brx", "call") {
			return s.text[strings.LastIndex(s.text, o.operands):], o.is("bra")
		}
	}
	return "", false
}

func labelName(s statement) string {
	return identifierSyntax.FindString(s.text)
}

// readNeeds notes what one instruction means for the whole kernel.
func (k *kernel) readNeeds(o *op) {
	k.leastRegisters = max(k.leastRegisters, o.leastRegisters())

	// A grid's barrier finds its counter through these registers.
	if strings.Contains(o.operands, "%envreg") {
		k.isCooperative = true
	}

	isGenericMapa := o.is("mapa") && !o.has("shared::cluster")
	isOtherCvta := o.is("cvta") && !o.has("to", "global", "shared", "shared::cta", "local")
	if isGenericMapa || isOtherCvta {
		k.hasOtherSpaces = true
	}

	if len(k.ownShared)+len(k.module.shared) == 0 {
		return
	}
	for name := range strings.FieldsFuncSeq(o.operands, separatesNames) {
		if v, ok := k.sharedVariable(name); ok {
			k.usedShared[name] = v
		}
	}
}

func separatesNames(c rune) bool { return strings.ContainsRune(" \t\r\n,+-[](){}", c) }
