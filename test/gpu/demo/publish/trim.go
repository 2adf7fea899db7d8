package main

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
)

func hasWork(b *gpulog.Batch) bool { return len(b.Work) > 0 }

// withoutLaunchers leaves out the workload's processes that never use the GPU, such as torchrun.
func withoutLaunchers(batches []*gpulog.Batch) []*gpulog.Batch {
	kept := map[*gpulog.Process]bool{}
	for _, b := range batches {
		if hasWork(b) || b.Process.IsMonitor() {
			kept[b.Process] = true
		}
	}
	return slices.DeleteFunc(batches, func(b *gpulog.Batch) bool { return !kept[b.Process] })
}

// withoutImports leaves out a process's batches up to the end of its last long pause. PyTorch makes one after the
// weights' first kernels, to import its compiler. In every lap of a short job, that would look like much idle time.
func withoutImports(batches []*gpulog.Batch) []*gpulog.Batch {
	const longPause = int64(2 * time.Second)

	lastWork := map[*gpulog.Process]int64{}
	pauseEnd := map[*gpulog.Process]int64{}
	for _, b := range batches {
		if !hasWork(b) {
			continue
		}
		if last := lastWork[b.Process]; last != 0 && b.Time-last >= longPause {
			pauseEnd[b.Process] = b.Time
		}
		lastWork[b.Process] = b.Time
	}
	return slices.DeleteFunc(batches, func(b *gpulog.Batch) bool { return b.Time <= pauseEnd[b.Process] })
}

// withoutStartUp begins with the GPU's last round of readings before any launch. With no launch it begins with the
// second, since the first lacks the readings that need two samples.
func withoutStartUp(batches []*gpulog.Batch) []*gpulog.Batch {
	var rounds []int
	for i, b := range batches {
		if hasWork(b) || len(b.Elapsed) > 0 {
			return batches[rounds[len(rounds)-1]:]
		}
		if len(b.Readings) > 0 {
			rounds = append(rounds, i)
		}
	}
	return batches[rounds[1]:]
}

// untilRecovery cuts a job that hangs a second before it is last seen to, since its ranks recover one by one.
func untilRecovery(batches []*gpulog.Batch) []*gpulog.Batch {
	isHung := func(u gpulog.Unfinished) bool { return time.Duration(u.Time-u.Since) >= hang.ReportAfter }
	for _, last := range slices.Backward(batches) {
		if slices.ContainsFunc(last.Unfinished, isHung) {
			end := last.Time - int64(time.Second)
			return slices.DeleteFunc(batches, func(b *gpulog.Batch) bool { return b.Time > end })
		}
	}
	return batches
}
