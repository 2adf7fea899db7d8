// Package ptx adds probes for package tracegen to the kernels in PTX source.
//
// Each kernel gets a second copy of its body, with a probe before each basic block, branch, barrier and memory access.
// At the kernel's entry, a call decides whether a thread block is probed, and only then does it run that copy.
// The source is changed only by inserting text, so whatever this package does not understand passes through.
package ptx

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
)

// runtime holds the functions that probes call, compiled from runtime/probes.cu.
//
//go:embed runtime/probes.ptx
var runtime string

// Options configure [Instrument].
type Options struct {
	Name   string         // of the source, for sites that have no line of their own
	Only   *regexp.Regexp // the kernels to instrument; nil for all
	Ranges []Range
	// Registers caps the registers of a kernel that has no launch bounds or is cooperative. With 0, each gets a cap
	// under which it launches wherever it did before.
	Registers int
}

// wants reports whether a function is a kernel that is to get probes.
func (o *Options) wants(heading statement) bool {
	name := kernelName(heading)
	return name != "" && (o.Only == nil || o.Only.MatchString(name))
}

// Range declares memory that starts at one of a kernel's arguments.
type Range struct {
	Kind      string // "watch" or "bounds"
	Parameter int    // counted from 0
	Bytes     uint64
}

// Result is rewritten source.
type Result struct {
	PTX     string
	Kernels int // how many were instrumented
	Probes  int
	Notes   []Note
}

// Note tells of something in the source that got no probe.
type Note struct {
	Line int
	Text string
}

// Error is a fault in the source.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d: %s", e.Line, e.Problem)
}

// Instrument returns source with probes in its kernels. Source with no kernel to instrument comes back unchanged.
func Instrument(source string, o Options) (Result, error) {
	if err := checkFormat(source); err != nil {
		return Result{}, err
	}
	statements, err := parse(source, o.wants)
	if err != nil {
		return Result{}, err
	}
	m, err := readModule(source, statements, o)
	if err != nil {
		return Result{}, err
	}

	var bodies []insertion
	for _, entry := range m.entries {
		insertions, err := m.instrument(entry)
		if err != nil {
			return Result{}, err
		}
		bodies = append(bodies, insertions...)
	}

	m.result.PTX = source
	if m.result.Kernels > 0 {
		functions := []insertion{{offset: m.headerEnd, text: "\n\n" + m.runtime()}}
		m.result.PTX = insert(source, slices.Concat(functions, m.sites.at(m.headerEnd), bodies))
	}
	return m.result, nil
}
