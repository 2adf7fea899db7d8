package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// modelsStack returns one that is about as deep as a transformer's.
func modelsStack(p *gpulog.Process, line int) uint32 {
	frames := "train.py:20 <module>; "
	for _, class := range []string{"GPT", "Stack", "Block", "MLP"} {
		frames += "+torch/nn/modules/module.py:1775 Module._wrapped_call_impl; " +
			"+torch/nn/modules/module.py:1786 Module._call_impl; model.py:9 " + class + ".forward; "
	}
	return testkit.Stack(p, fmt.Sprintf("%smodel.py:%d Gate.forward", frames, line))
}

// BenchmarkKernelsByLine takes kernels to their series, when each is launched from so many stacks.
func BenchmarkKernelsByLine(b *testing.B) {
	const (
		launched = 30000
		inBatch  = 1000 // as from a ring
	)

	for _, perKernel := range []int{0, 1, 4, 32} {
		b.Run(fmt.Sprint(perKernel*usualKernels, "stacks"), func(b *testing.B) {
			p := gpulog.NewProcess(nil)
			work := launches(launched, usualKernels, p.Intern)
			for i := 0; perKernel > 0 && i < len(work); i++ {
				work[i].Stack = modelsStack(p, int(work[i].Name)*perKernel+i%perKernel)
			}
			metrics := exporter.New(exporter.Options{MaxKernels: usualKernels})
			var meter stacks.Meter

			var whole, metering time.Duration
			for b.Loop() {
				advance(work)
				for part := range slices.Chunk(work, inBatch) {
					batch := &gpulog.Batch{Process: p, Work: part}
					whole += timeOf(func() { metrics.Consume(batch) })
					metering += timeOf(func() { meter.Add(batch) })
				}
			}
			reportPerItem(b, whole, launched, "ns/kernel")
			reportPerItem(b, metering, launched, "ns/of-that-by-stack")
		})
	}
}

// BenchmarkNewLine names a stack for the first time.
func BenchmarkNewLine(b *testing.B) {
	p := gpulog.NewProcess(nil)
	stack := modelsStack(p, 1)
	for b.Loop() {
		lines := stacks.NewLines(p)
		lines.Of(stack)
		lines.Close()
	}
}
