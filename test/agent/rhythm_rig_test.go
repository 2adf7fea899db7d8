package agent

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	programStart = 1_800_000_000 * time.Second
	reportEvery  = 500 * time.Millisecond
	// queueDepth is how many launches the host may be ahead of the device.
	queueDepth = 1024
)

// program is a model of a host that launches, and of the device that runs its work. Its launches go through the
// library's own code.
type program struct {
	now, deviceDone time.Duration // since the Unix epoch
	lastLaunch      time.Duration
	hostCost        time.Duration // of a launch
	deviceCost      time.Duration // likewise

	script  bytes.Buffer
	strata  map[string]uint32
	process *gpulog.Process
	work    []gpulog.Work
	elapsed []gpulog.Elapsed // one for each report
}

func newProgram() *program {
	return &program{
		now:        programStart,
		hostCost:   10 * time.Microsecond,
		deviceCost: 5 * time.Microsecond,
		strata:     map[string]uint32{},
		process:    gpulog.NewProcess(gpulog.Facts{"GPULOG_WORKLOAD": "job", "RANK": "0", "pid": "1"}),
	}
}

func (p *program) nextReport() time.Duration {
	return programStart + time.Duration(len(p.elapsed)+1)*reportEvery
}

func (p *program) sleep(length time.Duration) {
	p.now += length
	for p.nextReport() <= p.now {
		p.script.WriteString("R\n")
		p.elapsed = append(p.elapsed, gpulog.Elapsed{
			End: int64(p.nextReport()), LastLaunch: int64(p.lastLaunch), Nanoseconds: int64(reportEvery),
		})
	}
}

func (p *program) launch(name string, kind gpulog.WorkKind, direction gpulog.Direction) {
	if queued := len(p.work) - queueDepth; queued >= 0 {
		p.sleep(max(0, time.Duration(p.work[queued].End)-p.now))
	}
	p.sleep(p.hostCost)
	if p.strata[name] == 0 {
		p.strata[name] = uint32(len(p.strata) + 1)
	}
	fmt.Fprintln(&p.script, "L", p.strata[name], uint8(kind), uint8(direction), int64(p.now))
	p.lastLaunch = p.now

	start := max(p.now, p.deviceDone)
	p.deviceDone = start + p.deviceCost
	w := gpulog.Work{Start: int64(start), End: int64(p.deviceDone), Count: 1, Kind: kind, Direction: direction}
	if kind == gpulog.Graph {
		w.Graph = p.strata[name]
	} else {
		w.Name = p.process.Intern(name)
	}
	p.work = append(p.work, w)
}

func (p *program) kernel(name string) { p.launch(name, gpulog.Kernel, 0) }
func (p *program) graph(name string)  { p.launch(name, gpulog.Graph, 0) }
func (p *program) upload(name string) { p.launch(name, gpulog.Copy, gpulog.HostToDevice) }

// kernels launches so many different ones.
func (p *program) kernels(prefix string, count int) {
	for i := range count {
		p.kernel(fmt.Sprint(prefix, i))
	}
}

func (p *program) synchronise() {
	p.sleep(max(0, p.deviceDone-p.now))
	p.script.WriteString("W\n")
}

// item is PyTorch's Tensor.item.
func (p *program) item() {
	p.launch("item", gpulog.Copy, gpulog.DeviceToHost)
	p.synchronise()
}

// at makes some calls from a stack, which is written as for testkit.Stack.
func (p *program) at(stack string, calls func()) {
	fmt.Fprintln(&p.script, "S", testkit.Stack(p.process, stack))
	calls()
	p.script.WriteString("S 0\n")
}

// timed runs some steps, and returns their mean time by the program's own clock.
func (p *program) timed(steps int, step func(i int)) time.Duration {
	p.synchronise()
	start := p.now
	for i := range steps {
		step(i)
	}
	p.synchronise()
	return (p.now - start) / time.Duration(steps)
}

// playUnit returns the records that a unit of testdata/units/rhythm.c writes.
func playUnit(t *testing.T, name string, input *bytes.Buffer) *testkit.Records {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rhythm"+gpulog.Extension)
	cmd := unit(t, []string{"GPULOG_FILE=" + path, "GPULOG_WHEN_FULL=wait"}, name)
	cmd.Stdin = input
	testkit.Output(t, cmd)

	file := testkit.Must(os.Open(path))(t)
	defer file.Close()
	records := &testkit.Records{}
	testkit.Check(t, gpulog.Read(file, records))
	testkit.Equal(t, "lost records", records.Lost(), 0)
	return records
}

// batches ends the program, and returns what a reader would have found after each report.
func (p *program) batches(t *testing.T) []*gpulog.Batch {
	t.Helper()
	p.synchronise()
	p.sleep(reportEvery)
	rhythms := playUnit(t, "play_launches", &p.script).Rhythms

	var batches []*gpulog.Batch
	work := p.work
	for _, elapsed := range p.elapsed {
		b := &gpulog.Batch{Process: p.process, Status: gpulog.Status{Time: elapsed.End}, Elapsed: []gpulog.Elapsed{elapsed}}
		b.Rhythms = takeWhile(&rhythms, func(r *gpulog.Rhythm) bool { return r.End < elapsed.End })
		b.Work = takeWhile(&work, func(w *gpulog.Work) bool { return w.End < elapsed.End })
		batches = append(batches, b)
	}
	batches[len(batches)-1].Exit = gpulog.Clean
	return batches
}

func takeWhile[T any](records *[]T, wanted func(*T) bool) []T {
	count := 0
	for count < len(*records) && wanted(&(*records)[count]) {
		count++
	}
	taken := (*records)[:count]
	*records = (*records)[count:]
	return taken
}

func totalsOf(t *testing.T, batches []*gpulog.Batch) totals.Totals {
	t.Helper()
	e := exporter.New(exporter.Options{})
	for _, b := range batches {
		e.Consume(b)
	}
	return totals.New(testkit.Must(e.Totals())(t))
}

// stepsIn returns the number of steps, and their mean time in seconds.
func stepsIn(t totals.Totals) (steps, mean float64) {
	steps, _ = t.Sum("gpu_workload_inferred_steps_total")
	seconds, _ := t.Sum("gpu_workload_inferred_step_seconds_total")
	return steps, seconds / steps
}
