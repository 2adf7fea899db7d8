//go:build gpu

package gpu

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

const (
	usageSeconds = "gpu_usage_seconds_total"
	usageJoules  = "gpu_usage_joules_total"
	usageTensor  = "gpu_usage_clocked_tensor_seconds_total"
)

// boardEnergy returns a function that reads the board's counter without the exporter.
func boardEnergy(t *testing.T) func() float64 {
	cmd := exec.CommandContext(t.Context(), "python3", script("waste.py"), "energy")
	questions := testkit.Must(cmd.StdinPipe())(t)
	answers := bufio.NewReader(testkit.Must(cmd.StdoutPipe())(t))
	testkit.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	testkit.Must(answers.ReadString('\n'))(t)

	return func() (joules float64) {
		testkit.Must(io.WriteString(questions, "\n"))(t)
		testkit.Must(fmt.Fscanln(answers, &joules))(t)
		return joules
	}
}

// usageMark is an exporter's counters just after a reading, with the time and the board's energy then.
type usageMark struct {
	totals.Totals
	time   time.Time
	joules float64
}

func markUsage(t *testing.T, e *e2e.Exporter, energy func() float64) usageMark {
	before, _ := e.Scrape(t).Sum(usageSeconds)
	var mark usageMark
	testkit.Eventually(t, "the next reading", func() bool {
		mark = usageMark{Totals: e.Scrape(t), time: time.Now()}
		now, _ := mark.Sum(usageSeconds)
		return now > before
	})
	mark.joules = energy()
	return mark
}

// gain returns what a family has gained since an earlier mark: by state, and in all under "".
func (m usageMark) gain(earlier usageMark, family string) map[string]float64 {
	gains := map[string]float64{}
	for state, value := range m.By(family, "state") {
		gains[state] = value - earlier.By(family, "state")[state]
		gains[""] += gains[state]
	}
	return gains
}

// It needs a machine with one H100 and no other work.
func TestWasteAddsUpOverARunThatIsIdleAndThenBusy(t *testing.T) {
	energy := boardEnergy(t)
	intervals := []time.Duration{500 * time.Millisecond, 5 * time.Second}
	var exporters []*e2e.Exporter
	var starts []usageMark
	for _, interval := range intervals {
		e := e2e.Start(t, nil, "serve", "--no-drain", "--device.interval="+interval.String())
		exporters = append(exporters, e)
		starts = append(starts, markUsage(t, e, energy))
	}

	time.Sleep(5 * time.Second)
	var held, busy, atPeak float64
	scan(t, output(t, []string{"GPULOG_WORKLOAD=matmul"}, "python3", script("waste.py"), "work"), &held, &busy, &atPeak)
	time.Sleep(2 * time.Second)
	t.Logf("held for %.2f s, busy for %.2f s, with the FLOPs of %.2f s at the peak", held, busy, atPeak)

	for i, interval := range intervals {
		t.Run(interval.String(), func(t *testing.T) {
			start := starts[i]
			end := markUsage(t, exporters[i], energy)
			seconds := end.gain(start, usageSeconds)
			joules := end.gain(start, usageJoules)
			tensor := end.gain(start, usageTensor)[""]
			elapsed := end.time.Sub(start.time).Seconds()
			used := end.joules - start.joules
			byOwner := end.By(usageSeconds, "state", "workload")
			t.Logf("in %.2f s the board used %.0f J\nseconds %v\njoules %v\ntensor seconds %.2f\nby owner %v",
				elapsed, used, seconds, joules, tensor, byOwner)

			testkit.Near(t, "seconds", seconds[""], elapsed, 0.01)
			testkit.Near(t, "joules", joules[""], used, 0.01)
			testkit.Near(t, "active seconds", byOwner["active matmul"], busy, 0.03)
			testkit.Near(t, "held seconds", seconds["active"]+seconds["idle"], held, (interval.Seconds()+2)/held)
			testkit.Near(t, "tensor seconds", tensor, atPeak, 0.15)
			testkit.Equal(t, "unknown and unhealthy seconds", seconds["unknown"]+seconds["unhealthy"], 0)
		})
	}
}
