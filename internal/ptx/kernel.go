package ptx

import (
	"fmt"
	"regexp"
	"slices"
)

// kernel writes the probed copy of one kernel's body.
type kernel struct {
	entry
	module *module

	// What a survey of the body finds.
	labels         map[string]bool // every label, and whether a branch goes to it
	ownShared      sharedVariables // in shared memory, and declared in the body
	usedShared     sharedVariables // its own and the module's, if an instruction names them
	leastRegisters int             // that its widest instruction needs
	isCooperative  bool
	hasOtherSpaces bool // a generic address may be in a space that probes cannot tell from global memory

	probed      longText
	registers   registers
	at          location       // of the next probe
	hasLineInfo bool           // a .loc directive has been seen
	basicBlocks int            // how many have a probe so far
	lastOpaque  map[opaque]int // the number of the last basic block that has a probe for each
}

// dispatch goes before a kernel's first instruction. It takes the kernel's id, declares the registers that probes use,
// and sends the thread blocks that are probed to the copy. %gpulog is then their log.
const dispatch = `.reg .b64 %%gpulog, %%gpulog_a, %%gpulog_b, %%gpulog_site;
	.reg .b32 %%gpulog_v, %%gpulog_w;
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

var identifierSyntax = regexp.MustCompile(`[A-Za-z_$%][\w$]*`)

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
		ownShared:  sharedVariables{},
		usedShared: sharedVariables{},
		registers:  registers{scopes: make([]map[string]register, 1)},
		at:         location{line: e.heading.line},
		lastOpaque: map[opaque]int{},
	}
	for _, s := range e.body {
		if err := k.ownShared.read(s); err != nil {
			return nil, err
		}
	}
	if obstacle := k.survey(); obstacle != nil {
		m.note(obstacle.Line, obstacle.Text)
		return nil, nil
	}

	k.emit("ret;\n$gpulog_sampled:")
	k.writePrologue()
	if err := k.writeBody(); err != nil {
		return nil, err
	}
	k.emit("ret;")
	m.addedBytes += len(dispatch)
	if m.isFull() {
		err := tooLarge(e.heading.line, "the probes' code", maxAddedBytes)
		err.Problem += fewerKernels
		return nil, err
	}
	m.result.Kernels++

	var insertions []insertion
	if limit := k.registerCap(); limit != 0 {
		insertions = append(insertions, insertion{offset: e.heading.end, text: fmt.Sprintf("\n.maxnreg %d\n", limit)})
	}
	insertions = append(insertions, insertion{offset: e.body[firstCode].start, text: fmt.Sprintf(dispatch, e.id())})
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

// id tells a kernel from others of its name, such as Triton makes for each set of constants.
func (e *entry) id() uint64 {
	texts := []string{e.name}
	for _, s := range e.body {
		texts = append(texts, withoutSpace(s.text))
	}
	return id(texts...)
}
