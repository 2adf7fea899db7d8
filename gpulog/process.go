package gpulog

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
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

func (f Facts) strings() []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(f)) {
		pairs = append(pairs, key+"="+f[key])
	}
	return pairs
}

// Process is one producer and its dictionary. It grows between batches, so only the goroutine
// that consumes them may read it. All of its text is the workload's own, and untrusted.
type Process struct {
	Facts    Facts // "session", "pid", "host", "program", "script", "module", and some of its environment
	Devices  map[uint8]Facts
	Contexts map[uint16]Facts // by segment: "context" and "device"
	Sites    map[uint64]*Site
	names    []string
	ids      map[string]uint32 // for Intern
}

// Other is the name of whatever did not fit under a cap. Its id is 0.
const Other = "other"

// MaxNames is the most names that a process can have.
const MaxNames = 1 << 16

// NewProcess returns a process with an empty dictionary.
func NewProcess(facts Facts) *Process {
	return &Process{
		Facts: facts, Devices: map[uint8]Facts{}, Contexts: map[uint16]Facts{},
		Sites: map[uint64]*Site{}, names: []string{Other},
	}
}

// Name returns the name that records call id.
func (p *Process) Name(id uint32) string {
	if int(id) < len(p.names) && p.names[id] != "" {
		return p.names[id]
	}
	return Other
}

// Names returns one more than the highest id of a name.
func (p *Process) Names() int { return len(p.names) }

// Intern returns the id of name, and adds it to the dictionary if it is new and there is room.
// It is for sources that make records themselves.
func (p *Process) Intern(name string) uint32 {
	id, ok := p.ids[name]
	if !ok && len(p.names) < MaxNames {
		if p.ids == nil {
			p.ids = map[string]uint32{}
		}
		id, name = uint32(len(p.names)), strings.Clone(name)
		p.ids[name], p.names = id, append(p.names, name)
	}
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
func (p *Process) Rank() string { return p.Facts.First(rankVariables...) }

// Job returns the id of the batch job that the process belongs to, or "".
func (p *Process) Job() string { return p.Facts.First(jobVariables...) }

// UUID returns the name that NVML has for one of the process's devices, or "".
func (p *Process) UUID(device uint8) string { return p.Devices[device]["uuid"] }

// The innermost launcher comes first: torchrun under srun sets both RANK and SLURM_PROCID.
var (
	rankVariables = []string{"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}
	jobVariables  = []string{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "TORCHELASTIC_RUN_ID"}
	// variables lists what a producer copies from its environment into its facts.
	variables = slices.Concat([]string{"GPULOG_WORKLOAD", "OTEL_SERVICE_NAME", "TRACEPARENT"}, rankVariables, jobVariables)
)
