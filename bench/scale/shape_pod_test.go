//go:build cgo && linux

package scale

import (
	"fmt"
	"maps"
	"strconv"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// program is what a pod runs. The process of each GPU plays all of its recordings, which are in testdata.
type program struct {
	gpus       int
	recordings []string
	hung       bool
	ends       bool // its processes end as they did when they were recorded
}

const (
	ddp      = "incidents/nothing-ddp-light"
	graphs   = "incidents/nothing-graph-light"
	decoding = "loops/decoding-light"
	experts  = "loops/experts-light"
	faulty   = "incidents/resnet-light"
	killed   = "incidents/terminated-light"
	flax     = "loops/flax-light"
	healthy  = "loops/healthy-light"
)

var (
	training   = &program{gpus: 8, recordings: []string{ddp, healthy}}
	atTheCap   = &program{gpus: 8, recordings: []string{ddp, graphs, experts, flax, decoding}}
	hanging    = &program{gpus: 8, recordings: []string{"incidents/hang-ddp-light"}, hung: true}
	serving    = &program{gpus: 1, recordings: []string{decoding}}
	starved    = &program{gpus: 1, recordings: []string{"loops/starved-light"}}
	crashing   = &program{gpus: 1, recordings: []string{faulty, killed}, ends: true}
	noSidecar  = &program{gpus: 1}
	withProbes = &program{gpus: 1, recordings: []string{
		"v1/gates", "v1/graphed", "v1/meters", "v1/opencl-pocl", "v1/probes-authored", "v1/probes-automatic",
	}}
)

// shape plays the program through the analysis stage and the exporter, with their defaults.
func (p *program) shape(t testing.TB) shape {
	metrics := exporter.New(exporter.Options{})
	stage := analysis.New(analysis.Options{}, metrics)
	for gpu := range p.gpus {
		for _, name := range p.recordings {
			path := testkit.Path("testdata", name+".gpulog.gz")
			testkit.Check(t, new(files.Reader).Read(path, p.onGPU(gpu, stage)))
		}
	}
	testkit.Must(metrics.Gather())(t) // a kernel with no time yet waits for one scrape

	s := shape{families: testkit.Must(metrics.Gather())(t), seconds: 1, hung: p.hung}
	for _, seconds := range totals.New(s.families).By("gpu_workload_elapsed_seconds_total", "rank") {
		s.seconds = max(s.seconds, seconds)
	}
	return s
}

// onGPU moves a recording to one of the pod's GPUs. Of one with two ranks, even GPUs play the first and odd the second.
func (p *program) onGPU(gpu int, sink gpulog.Sink) gpulog.Sink {
	plays := map[*gpulog.Process]bool{}
	return gpulog.SinkFunc(func(b *gpulog.Batch) {
		if _, seen := plays[b.Process]; !seen {
			rank := b.Process.Rank()
			isLauncher := b.Process.Workload() == "torchrun"
			plays[b.Process] = !isLauncher && (rank == "" || rank == strconv.Itoa(gpu%2))
		}
		if !plays[b.Process] {
			return
		}

		p.rename(b.Process, gpu)
		played := *b
		if !p.ends {
			played.Exit = gpulog.Running
		}
		sink.Consume(&played)
	})
}

func (p *program) rename(process *gpulog.Process, gpu int) {
	process.Facts = maps.Clone(process.Facts)
	process.Facts["GPULOG_WORKLOAD"] = "w"
	if p.gpus > 1 {
		process.Facts["RANK"] = strconv.Itoa(gpu)
	}
	for _, facts := range process.Devices {
		facts["uuid"] = fmt.Sprint("GPU-", gpu)
	}
}
