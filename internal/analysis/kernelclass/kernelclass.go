// Package kernelclass tells work that computes from work that communicates or copies.
package kernelclass

import (
	"fmt"
	"regexp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

// Class says what a piece of work does for the program.
type Class uint8

// The classes.
const (
	Compute Class = iota
	Communication
	Copy
	Unknown // a graph that has collectives, or may have, and was timed as a whole
	Classes // the number of classes
)

var names = [Classes]string{Compute: "compute", Communication: "communication", Copy: "copy", Unknown: "unknown"}

func (c Class) String() string { return names[c] }

// knownCommunication matches NCCL, RCCL, MSCCL, NVSHMEM and DeepEP, and vLLM's own all-reduce.
var knownCommunication = regexp.MustCompile(`(?i)nccl|rccl|msccl|nvshmem|deep_ep::|cross_device_reduce`)

// unclassified marks a name that has not been matched yet.
const unclassified = Classes

// Table has the classes of one process's kernels. It matches each name once, when it is first asked for.
type Table struct {
	process       *gpulog.Process
	communication []*regexp.Regexp
	patterns      string  // stands for communication in a key of matched
	byName        []Class // indexed by the name's id

	communicates bool            // one of the names so far is of a kernel that does
	onlyComputes map[uint32]bool // by graph, for those whose kernels were listed
}

type matchKey struct{ patterns, name string }

// matched is shared by the whole program, since each rank has the same names, and matching one means demangling it.
var matched = recent.NewMemo[matchKey](maxMatched*matchBytes, recent.Each[Class](matchBytes))

const (
	maxMatched = 50000
	matchBytes = 32
)

// NewTable returns the table of a process. Kernels whose demangled names match one of the given patterns
// communicate, as do those of the well-known libraries.
func NewTable(p *gpulog.Process, communication []*regexp.Regexp) *Table {
	return &Table{
		process:       p,
		communication: append([]*regexp.Regexp{knownCommunication}, communication...),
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
	if int(name) < len(t.byName) && t.byName[name] != unclassified {
		return t.byName[name]
	}
	return t.classify(name)
}

func (t *Table) classify(id uint32) Class {
	name := t.process.Name(id)
	if name == gpulog.Other { // its entry may come in a later batch, so nothing is cached under its own id
		id = 0
	}
	for len(t.byName) <= int(id) {
		t.byName = append(t.byName, unclassified)
	}

	if t.byName[id] == unclassified {
		t.byName[id] = matched.Get(matchKey{patterns: t.patterns, name: name}, func() Class { return t.match(name) })
		t.communicates = t.communicates || t.byName[id] == Communication
	}
	return t.byName[id]
}

func (t *Table) match(name string) Class {
	fullName := kernelname.Full(name)
	for _, pattern := range t.communication {
		if pattern.MatchString(fullName) {
			return Communication
		}
	}
	return Compute
}
