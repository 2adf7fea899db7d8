package bench

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// BenchmarkLaunchesInRanges takes a kernel's record and that of its operator's range from the ring to their metrics.
// Each operator lies in one of many layers of a step.
func BenchmarkLaunchesInRanges(b *testing.B) {
	const (
		inRing    = 20000
		operators = 20
		layers    = 30
	)
	writer, folder := openRing(b)
	batch := &gpulog.Batch{Work: launches(inRing, usualKernels, writer.Name)}
	step := writer.RegionName("step")
	for i := range batch.Work {
		id := uint64(i + 1)
		operator := writer.RegionName("operator " + strconv.Itoa(i%operators))
		layer := writer.RegionName("layer " + strconv.Itoa(i/operators%layers))
		list := writer.RegionName(fmt.Sprintf("%d/%d/", step, operator))

		batch.Work[i].Region = id | uint64(layer)<<gpulog.RegionNameShift | uint64(list)<<gpulog.RegionListShift
		batch.Ranges = append(batch.Ranges, gpulog.Range{ID: id, Start: 1, End: 5000, Name: operator})
	}

	metrics := exporter.New(exporter.Options{})
	write := func() {
		advance(batch.Work)
		writer.Write(batch)
	}
	timePreparedItems(b, inRing, write, func() { folder.Drain(metrics) })
}
