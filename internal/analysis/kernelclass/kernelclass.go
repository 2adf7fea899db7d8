// Package kernelclass says what work does: broadly, whether it computes, communicates or copies, and for a kernel also
// its operation. Both follow from the table of rules in rules.go.
package kernelclass

import (
	"fmt"
	"regexp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

// Class is the broad class of a piece of work, by which busy time is kept and verdicts are given.
type Class uint8

// The classes.
const (
	Compute Class = iota
	Communication
	Copy    // a memcpy or a memset. A kernel that copies takes the multiprocessors, so it computes
	Unknown // both computes and communicates, or may: a graph that was timed as a whole, or a fused kernel
	Classes // the number of classes
)

var names = [Classes]string{Compute: "compute", Communication: "communication", Copy: "copy", Unknown: "unknown"}

func (c Class) String() string { return names[c] }

// Fine is a kernel's fine class: the operation that its name says it does.
type Fine uint8

// The fine classes.
const (
	Unrecognised Fine = iota
	MatrixProduct
	Attention
	Convolution
	Normalisation
	Elementwise
	Reduction
	Copying
	Communicating
	FineClasses // the number of them
)

var fineNames = [FineClasses]string{
	Unrecognised:  "unknown",
	MatrixProduct: "matrix_product",
	Attention:     "attention",
	Convolution:   "convolution",
	Normalisation: "normalisation",
	Elementwise:   "elementwise",
	Reduction:     "reduction",
	Copying:       "copy",
	Communicating: "communication",
}

func (f Fine) String() string { return fineNames[f] }

// classes is both classes of a kernel.
type classes struct {
	broad Class
	fine  Fine
}

// unclassified marks a name that has not been matched yet.
var unclassified = classes{broad: Classes}

// Table has the classes of one process's kernels. It matches each name once, when it is first asked for.
type Table struct {
	process       *gpulog.Process
	communication []*regexp.Regexp
	patterns      string    // stands for communication in a key of matched
	byName        []classes // indexed by the name's id

	communicates bool            // one of the names so far is of a kernel that does
	onlyComputes map[uint32]bool // by graph, for those whose kernels were listed
}

type matchKey struct{ patterns, name string }

// matched is shared by the whole program, since each rank has the same names, and matching one means demangling it.
var matched = recent.NewMemo[matchKey](maxMatched*matchBytes, recent.Each[classes](matchBytes))

const (
	maxMatched = 50000
	matchBytes = 32
)

// NewTable returns the table of a process. Kernels whose demangled names match one of the given patterns
// communicate, whatever the rules say.
func NewTable(p *gpulog.Process, communication []*regexp.Regexp) *Table {
	return &Table{
		process:       p,
		communication: communication,
		patterns:      fmt.Sprintf("%q", communication),
	}
}

// Of returns the class of any record of work.
func (t *Table) Of(w *gpulog.Work) Class {
	switch w.Kind {
	case gpulog.Kernel:
		return t.OfKernel(w.Name)
	case gpulog.Copy:
		return Copy
	case gpulog.Graph:
		return t.ofGraph(w.Graph)
	default:
		return Compute
	}
}

// OfKernel returns the class of the kernel whose name has the given id. It is small enough to be inlined.
func (t *Table) OfKernel(name uint32) Class {
	if int(name) < len(t.byName) && t.byName[name].broad != Classes {
		return t.byName[name].broad
	}
	return t.classify(name).broad
}

// FineOf returns the fine class of the kernel whose name has the given id.
func (t *Table) FineOf(name uint32) Fine {
	if int(name) < len(t.byName) && t.byName[name].broad != Classes {
		return t.byName[name].fine
	}
	return t.classify(name).fine
}

func (t *Table) classify(id uint32) classes {
	name := t.process.Name(id)
	if name == gpulog.Other { // its entry may come in a later batch, so nothing is cached under its own id
		id = 0
	}
	for len(t.byName) <= int(id) {
		t.byName = append(t.byName, unclassified)
	}

	if t.byName[id] == unclassified {
		t.byName[id] = matched.Get(matchKey{patterns: t.patterns, name: name}, func() classes { return t.match(name) })
		t.communicates = t.communicates || t.byName[id].broad != Compute
	}
	return t.byName[id]
}

func (t *Table) match(name string) classes {
	fullName := kernelname.Full(name)
	for _, pattern := range t.communication {
		if pattern.MatchString(fullName) {
			return communication
		}
	}
	return firstRule(kernelname.PartsOf(fullName))
}
