package main

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/alecthomas/kingpin/v2"
	"github.com/alecthomas/units"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// The defaults of --memory.limit.
const (
	serviceMemory = "128MiB" // the chart's limit
	shellMemory   = "512MiB" // `run` keeps many more kernels, and has the job's machine
)

// memoryFlag adds the flag for the program's memory limit, which takes effect once the flags are parsed.
func memoryFlag(cmd *kingpin.CmdClause) {
	byDefault := serviceMemory
	if cmd.FullCommand() == "run" {
		byDefault = shellMemory
	}

	var limit byteSize
	cmd.Flag("memory.limit", "The memory that the exporter stays within, by leaving out detail; 0 for no limit.").
		Default(byDefault).Envar("GPU_EXPORTER_MEMORY_LIMIT").SetValue(&limit)
	cmd.Action(func(*kingpin.ParseContext) error {
		limitMemory(int64(limit))
		return nil
	})
}

// byteSize is a size with a unit, or a plain number of bytes as Kubernetes gives a container's limit.
type byteSize int64

func (b *byteSize) String() string { return units.Base2Bytes(*b).String() }

func (b *byteSize) Set(text string) error {
	size, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		size, err = units.ParseStrictBytes(text)
	}
	if err != nil || size < 0 {
		return fmt.Errorf("--memory.limit takes a size such as 128MiB, not %q", text)
	}
	*b = byteSize(size)
	return nil
}

const (
	// runtimePercent of the limit is for Go. The rest is for what a cgroup charges besides: the program's code, sockets,
	// page tables and NVML.
	runtimePercent = 80
	// fixedBytes is about what Go holds for an exporter with no input.
	fixedBytes = 12 << 20
	// poolPercent of the remainder may be held on to. The rest is room for garbage, without which the collector would
	// run all the time.
	poolPercent = 60
	// leastPool keeps the exporter of use under a limit that it cannot meet.
	leastPool = 8 << 20
)

// limitMemory sets Go's memory limit, unless the user has, and the pool that goes with it.
func limitMemory(limit int64) {
	if limit == 0 {
		return
	}

	forRuntime := max(limit/100*runtimePercent, fixedBytes+2*leastPool)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(forRuntime)
	} else {
		const onlyAsk = math.MinInt64
		forRuntime = min(forRuntime, debug.SetMemoryLimit(onlyAsk))
	}
	quota.SetPool(max(leastPool, (forRuntime-fixedBytes)/100*poolPercent))
}
