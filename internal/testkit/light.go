package testkit

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// LightSteps is how many steps the job in [LightRecording] takes. Each has, on one stream:
//
//   - 200 launches of "short", of 10 µs each
//   - 100 launches of "mixed", of which every tenth takes 200 µs, and the others 20 µs
//   - one launch of "long", of 5 ms
//   - one launch of graph 2, of 3 ms, with 40 nodes of "gemm" and 2 of "add"
//   - 10 copies of 1 KiB to the device, of 20 µs each
//
// So a step keeps the device busy for 14 ms, and then it is idle for 6.
const LightSteps = 500

// LightRecording writes the counts and samples that light timers would give for a job, and returns the file's name.
func LightRecording(t testing.TB) string {
	const stepsInBatch = 5

	job := newLightJob()
	var out bytes.Buffer
	recorder := gpulog.NewRecorder(&out, 0)
	for step := 1; step <= LightSteps; step++ {
		job.step()
		if step == LightSteps {
			job.batch.Exit = gpulog.Clean
		}
		if step%stepsInBatch == 0 {
			job.flush(recorder)
		}
	}
	Check(t, recorder.Close())
	return File(t, "light.gpulog", out.String())
}

type lightJob struct {
	batch    gpulog.Batch
	now      int64
	random   *rand.Rand
	counters []*lightCounter

	short, small, large, long, graph, copy *lightCounter
}

// lightCounter is launches of one length.
type lightCounter struct {
	count    gpulog.Count // since the last batch
	duration time.Duration
	gap      uint32 // the launches that the next sample will stand for
	waited   uint32
}

func newLightJob() *lightJob {
	p := gpulog.NewProcess(gpulog.Facts{"program": "job", "pid": "1", "session": "light"})
	p.Devices[0] = gpulog.Facts{"uuid": "GPU-0"}
	j := &lightJob{now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano(), random: rand.New(rand.NewPCG(1, 0))}
	j.batch.Process = p
	j.batch.Status = gpulog.Status{Capture: gpulog.Capturing, Light: 1}
	j.batch.GraphKernels = []gpulog.GraphKernel{
		{Graph: 2, Name: p.Intern("add"), Nodes: 2},
		{Graph: 2, Name: p.Intern("gemm"), Nodes: 40},
	}

	j.short = j.counter(gpulog.Count{Name: p.Intern("short")}, 10*time.Microsecond)
	j.small = j.counter(gpulog.Count{Name: p.Intern("mixed")}, 20*time.Microsecond)
	j.large = j.counter(gpulog.Count{Name: p.Intern("mixed")}, 200*time.Microsecond)
	j.long = j.counter(gpulog.Count{Name: p.Intern("long")}, 5*time.Millisecond)
	j.graph = j.counter(gpulog.Count{Kind: gpulog.Graph, Graph: 2}, 3*time.Millisecond)
	j.copy = j.counter(gpulog.Count{Kind: gpulog.Copy, Direction: gpulog.HostToDevice}, 20*time.Microsecond)
	return j
}

func (j *lightJob) counter(what gpulog.Count, duration time.Duration) *lightCounter {
	what.Counter = uint32(len(j.counters) + 1)
	c := &lightCounter{count: what, duration: duration, gap: 1}
	j.counters = append(j.counters, c)
	return c
}

func (j *lightJob) step() {
	j.launch(j.copy, 10)
	j.launch(j.short, 200)
	j.launch(j.small, 90)
	j.launch(j.large, 10)
	j.launch(j.long, 1)
	j.launch(j.graph, 1)
	j.now += int64(6 * time.Millisecond)
}

func (j *lightJob) launch(c *lightCounter, times int) {
	for range times {
		c.count.Launches++
		if c.count.Kind == gpulog.Copy {
			c.count.Bytes += 1024
		}
		c.waited++
		if c.waited == c.gap {
			j.sample(c)
		}
		j.now += int64(c.duration)
	}
}

func (j *lightJob) sample(c *lightCounter) {
	const sampleEvery = 2 * time.Millisecond

	work := gpulog.Work{
		Start: j.now, End: j.now + int64(c.duration), Count: 1,
		Name: c.count.Name, Graph: c.count.Graph, Kind: c.count.Kind, Direction: c.count.Direction,
	}
	j.batch.Samples = append(j.batch.Samples, gpulog.Sample{Work: work, Weight: c.gap, Counter: c.count.Counter})

	meanGap := max(1, uint32(sampleEvery/c.duration))
	c.gap = 1 + j.random.Uint32N(2*meanGap-1)
	c.waited = 0
}

func (j *lightJob) flush(sink gpulog.Sink) {
	for _, c := range j.counters {
		j.batch.Counts = append(j.batch.Counts, c.count)
		c.count.Launches = 0
		c.count.Bytes = 0
	}
	j.batch.Since = j.batch.Time
	j.batch.Time = j.now
	sink.Consume(&j.batch)
	j.batch.Reset()
}
