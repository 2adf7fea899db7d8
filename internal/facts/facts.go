// Package facts chooses what is known of a process: its program, Python's script or module, and a few variables.
// The rest of its command line and environment may hold secrets.
//
// libgpulog makes the same choice in C before it writes anything. Both pass testdata/commands.json.
package facts

import (
	"slices"
	"strings"
)

// The innermost launcher comes first in these lists: torchrun under srun sets both RANK and SLURM_PROCID.
var (
	// RankVariables hold a process's rank in a distributed job.
	RankVariables = []string{"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}
	// JobVariables hold the id of a batch job.
	JobVariables = []string{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "TORCHELASTIC_RUN_ID"}
)

// variables lists all that is copied from the environment.
var variables = slices.Concat(
	[]string{"GPULOG_WORKLOAD", "OTEL_SERVICE_NAME", "TRACEPARENT"},
	RankVariables,
	JobVariables,
)

// maxValueBytes is where a variable's value is cut.
const maxValueBytes = 512

// Command is how a process was started.
type Command struct {
	Args []string
	Env  []string // as "NAME=value"
	// ParentArgs returns the command line of the process's parent. It may be nil. It is called only for a worker of
	// Python's multiprocessing, which goes by its parent's script or module.
	ParentArgs func() []string
}

// Facts returns "program", "script" or "module", and the variables that are set, under their own names.
func (c Command) Facts() map[string]string {
	facts := map[string]string{}
	for _, name := range variables {
		if value := c.getenv(name); value != "" {
			facts[name] = value[:min(len(value), maxValueBytes)]
		}
	}
	if len(c.Args) == 0 {
		return facts
	}
	facts["program"] = c.Args[0]

	target := pythonTarget(c.Args)
	if target.isWorker() && c.ParentArgs != nil {
		target = pythonTarget(c.ParentArgs())
	}
	if target.kind == script || target.kind == module {
		facts[string(target.kind)] = target.text
	}
	return facts
}

// getenv takes the first of several values, as C's getenv does.
func (c Command) getenv(name string) string {
	for _, pair := range c.Env {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}
