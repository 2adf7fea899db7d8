package ptx

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// kernel writes the probed copy of one kernel's body.
type kernel struct {
	entry
	module *module

	labels     map[string]bool           // every label, and whether a branch goes to it
	is32Bit    map[string]bool           // by register; a range such as %r<8> is under its prefix
	usedShared map[string]sharedVariable // those that the instructions name
	opaque     []string                  // the kinds of instruction whose effects no probe sees

	probed      longText
	at          location // of the next probe
	hasLineInfo bool     // a .loc directive has been seen
	basicBlocks int      // how many have a probe so far
}

// defaultRegisters lets a block of 1,024 threads fit in a multiprocessor's 65,536 registers.
const defaultRegisters = 64

// dispatch goes before a kernel's first instruction. It takes the kernel's id, declares the registers that probes use,
// and sends the thread blocks that are probed to the copy. %gpulog is then their log.
const dispatch = `.reg .b64 %%gpulog, %%gpulog_a, %%gpulog_b, %%gpulog_site;
	.reg .b32 %%gpulog_w;
	.reg .pred %%gpulog_p;
	{
	.param .b64 gpulog_0;
	.param .b64 gpulog_1;
	st.param.b64 [gpulog_0], %#x;
	call (gpulog_1), gpulog_sample, (gpulog_0);
	ld.param.b64 %%gpulog, [gpulog_1];
	}
	setp.ne.b64 %%gpulog_p, %%gpulog, 0;
	@%%gpulog_p bra.uni $gpulog_sampled;
	`

var (
	identifierSyntax = regexp.MustCompile(`[A-Za-z_$%][\w$]*`)
	// registerSyntax matches a declaration of integer registers. Its groups are their bits and their names.
	registerSyntax      = regexp.MustCompile(`^\.reg\s*\.[bsu](\d+)\s+([^;]*);`)
	registerLimitSyntax = regexp.MustCompile(`\.(maxntid|reqntid|maxnreg)\b`)
)

// instrument returns what to insert in one kernel, which is nothing if it cannot take probes.
func (m *module) instrument(e entry) ([]insertion, error) {
	firstCode := slices.IndexFunc(e.body, func(s statement) bool { return s.kind != directive })
	if firstCode < 0 {
		return nil, nil
	}
	if err := e.checkLengths(); err != nil {
		return nil, err
	}

	k := &kernel{
		entry:      e,
		module:     m,
		labels:     map[string]bool{},
		is32Bit:    map[string]bool{},
		usedShared: map[string]sharedVariable{},
		at:         location{line: e.heading.line},
	}
	if !k.checkInstructions() {
		return nil, nil
	}
	if err := k.readDeclarations(); err != nil {
		return nil, err
	}
	k.readMentions()

	k.emit("ret;\n$gpulog_sampled:")
	k.writePrologue()
	k.writeBody()
	k.emit("ret;")
	m.addedBytes += len(dispatch)
	if m.isFull() {
		err := tooLarge(e.heading.line, "the probes' code", maxAddedBytes)
		err.Problem += fewerKernels
		return nil, err
	}
	m.result.Kernels++

	var insertions []insertion
	if !registerLimitSyntax.MatchString(e.heading.text) {
		limit := fmt.Sprintf(".maxnreg %d\n", cmp.Or(m.options.Registers, defaultRegisters))
		insertions = append(insertions, insertion{offset: e.heading.end, text: limit})
	}
	insertions = append(insertions, insertion{offset: e.body[firstCode].start, text: fmt.Sprintf(dispatch, id(e.name))})
	return append(insertions, k.probed.at(e.end)...), nil
}

func (e *entry) checkLengths() error {
	for _, statements := range [][]statement{{e.heading}, e.body} {
		for _, s := range statements {
			if len(s.text) > maxStatementBytes {
				return tooLarge(s.line, "the statement", maxStatementBytes)
			}
		}
	}
	return nil
}

// checkInstructions notes the instructions that probes cannot follow. It reports false if one rules out all probes.
func (k *kernel) checkInstructions() bool {
	for _, s := range k.body {
		if s.kind != instruction {
			continue
		}
		o := parseOp(s.text)

		// A probe is a call, and the function called cannot follow a change in the number of registers.
		if o.is("setmaxnreg") {
			k.module.note(s.line, k.name+" is left as it is: it uses "+firstField(s.text))
			return false
		}

		what := o.opaque()
		if what != "" && !slices.Contains(k.opaque, what) {
			k.opaque = append(k.opaque, what)
			k.module.note(s.line, "no probe sees the effects of "+what)
		}
	}
	return true
}

// readDeclarations finds the kernel's labels and registers.
func (k *kernel) readDeclarations() error {
	for _, s := range k.body {
		switch s.kind {
		case label:
			k.labels[labelName(s)] = false
		case directive:
			k.readRegisters(s.text)
		}
		if len(k.is32Bit) > maxRegisterNames {
			return tooMany(s.line, "names of registers", maxRegisterNames)
		}
	}
	return nil
}

func (k *kernel) readRegisters(directive string) {
	match := registerSyntax.FindStringSubmatch(directive)
	if match == nil {
		return
	}
	for _, name := range identifierSyntax.FindAllString(match[2], -1) {
		k.is32Bit[name] = match[1] == "32"
	}
}

// readMentions finds which variables and labels the code uses. The labels must be known.
func (k *kernel) readMentions() {
	ownShared := k.ownSharedVariables()
	for _, s := range k.body {
		if s.kind != instruction && !strings.HasPrefix(s.text, ".branchtargets") {
			continue
		}
		for _, name := range identifierSyntax.FindAllString(s.text, -1) {
			if variable := cmp.Or(ownShared[name], k.module.shared[name]); variable.name != "" {
				k.usedShared[name] = variable
			}
			if _, isLabel := k.labels[name]; isLabel {
				k.labels[name] = true
			}
		}
	}
}

func labelName(s statement) string {
	return identifierSyntax.FindString(s.text)
}
