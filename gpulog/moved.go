package gpulog

import (
	"github.com/gpuexporter/gpu-exporter/internal/facts"
	"github.com/gpuexporter/gpu-exporter/internal/tmpfs"
)

const (
	Sampled     = SampledNode     // MOVED: use SampledNode
	WorkKinds   = workKinds       // MOVED: use codes.WorkKinds
	Directions  = directions      // MOVED: use codes.Directions
	MemoryKinds = memoryKinds     // MOVED: use codes.MemoryKinds
	Reasons     = UnknownKind + 1 // MOVED: use codes.Reasons
)

// MOVED: use tmpfs.Holds
func InMemory(dir string) bool { return tmpfs.Holds(dir) }

// MOVED: use facts.Own
func OwnFacts() Facts { return facts.Own() }

// MOVED: use facts.Command or facts.OfProcess
func CommandFacts(args, env []string) Facts { return facts.Command{Args: args, Env: env}.Facts() }

// MOVED: use frames.Site
func (s *Site) Entry() []uint64 { return s.entry() }

// MOVED: use Name, which is Other for an unknown id
func (p *Process) Names() int { return len(p.names) }
