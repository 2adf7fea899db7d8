package gpulog

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/facts"
)

// Facts are the key and value pairs that describe a process, a device or a context.
type Facts map[string]string

// Int returns a fact as a number, or 0.
func (f Facts) Int(key string) int {
	n, _ := strconv.Atoi(f[key])
	return n
}

// First returns the first of the facts that is set.
func (f Facts) First(keys ...string) string {
	for _, key := range keys {
		if f[key] != "" {
			return f[key]
		}
	}
	return ""
}

// Process is one producer and its dictionary. It grows between batches, so only the goroutine that consumes them may
// read it. All of its text is the workload's own, and untrusted.
type Process struct {
	Facts    Facts // "session", "pid", "host", "program", "script", "module", and some of its environment
	Devices  map[uint8]Facts
	Contexts map[uint16]Facts // by segment: "context" and "device"
	Sites    map[uint64]*Site

	names []string          // by id
	ids   map[string]uint32 // of the names that came through Intern

	stacks stackTable

	memory dictionaryMemory // for a process that is read from a file
}

// Other is the name of whatever did not fit under a cap. Its id is 0.
const Other = "other"

// MaxNames is the most names that a process can have.
const MaxNames = 1 << 16

// NewProcess returns a process with an empty dictionary.
func NewProcess(facts Facts) *Process {
	return &Process{
		Facts:    facts,
		Devices:  map[uint8]Facts{},
		Contexts: map[uint16]Facts{},
		Sites:    map[uint64]*Site{},
		names:    []string{Other},
	}
}

// Name returns the name that records call id, or [Other] if there is none.
func (p *Process) Name(id uint32) string {
	if int(id) < len(p.names) && p.names[id] != "" {
		return p.names[id]
	}
	return Other
}

// Intern returns the id of name, and adds it to the dictionary if it is new. Ids count up from 1. When the dictionary
// is full, a new name gets the id of [Other]. Intern is for sources that make records themselves.
func (p *Process) Intern(name string) uint32 {
	id, known := p.ids[name]
	if known || len(p.names) >= MaxNames {
		return id
	}
	if p.ids == nil {
		p.ids = map[string]uint32{}
	}

	id = uint32(len(p.names))
	own := strings.Clone(name) // name may be part of a much larger string
	p.ids[own] = id
	p.names = append(p.names, own)
	return id
}

// Workload returns the name that the process's metrics and spans go under.
func (p *Process) Workload() string {
	name := p.Facts.First("GPULOG_WORKLOAD", "OTEL_SERVICE_NAME", "module")
	if file := p.Facts.First("script", "program"); name == "" && file != "" {
		name = path.Base(file)
	}
	return cmp.Or(name, "unknown")
}

// Rank returns the process's rank in a distributed job, or "".
func (p *Process) Rank() string { return p.Facts.First(facts.RankVariables...) }

// Job returns the id of the batch job that the process belongs to, or "".
func (p *Process) Job() string {
	const torchrunDefault = "none" // its run id when it is given none

	job := p.Facts.First(facts.JobVariables...)
	if job == torchrunDefault {
		return ""
	}
	return job
}

const undatedFact = "undated"

// MarkUndated notes that the process's times do not count from 1970, since the file that they are from has no date.
func (p *Process) MarkUndated() { p.Facts[undatedFact] = "1" }

// IsUndated reports whether MarkUndated was called.
func (p *Process) IsUndated() bool { return p.Facts[undatedFact] != "" }

// UUID returns the name that NVML has for one of the process's devices, or "".
func (p *Process) UUID(device uint8) string { return p.Devices[device]["uuid"] }
