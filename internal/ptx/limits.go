package ptx

import (
	"fmt"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

// A few bytes of source can become a statement, a name or a probe, which take many more. So each of those is bounded.
const (
	maxDepth           = 1000
	maxStatementBytes  = 1 << 20 // of a kernel's heading, and of each statement in it
	maxStatements      = 500000  // outside functions, and in the kernels that get probes
	maxRegisterNames   = 500000  // in one kernel
	maxSharedVariables = 100000  // in one kernel, and outside functions
	maxPathBytes       = 4 << 10 // in a .file directive; each probe repeats it
	maxAddedBytes      = 96 << 20
)

const fewerKernels = ": choose fewer kernels with --kernel"

func tooMany(line int, what string, most int) *Error {
	return &Error{Line: line, Problem: fmt.Sprintf("the %s are over the limit of %d", what, most)}
}

func tooLarge(line int, what string, bytes int) *Error {
	return &Error{Line: line, Problem: limit.Exceeded(what, bytes).Error()}
}

// isFull reports whether the text to be inserted has passed its limit. From then on, no more is made.
func (m *module) isFull() bool { return m.addedBytes > maxAddedBytes }
