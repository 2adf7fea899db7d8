package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func parse(t *testing.T, format string, args ...any) totals.Totals {
	return totals.New(testkit.Must(scrape.ReadText(strings.NewReader(fmt.Sprintf(format, args...) + "\n")))(t))
}

// rank has one kernel that computes, and one that waits for the other ranks until 10 s are up.
func rank(t *testing.T, id int, compute float64) totals.Totals {
	return parse(t, `gpu_kernel_launches_total{kernel="gemm"} 100
gpu_kernel_launches_total{kernel="nccl"} 10
gpu_kernel_seconds_total{kernel="gemm"} %[2]g
gpu_kernel_seconds_total{kernel="nccl"} %[3]g
gpu_workload_busy_seconds_total{kind="compute",rank="%[1]d"} %[2]g
gpu_workload_busy_seconds_total{kind="communication",rank="%[1]d"} %[3]g`, id, compute, 10-compute)
}

func words(table string) string { return strings.Join(strings.Fields(table), " ") }

func TestTimeInGraphsIsMarkedAsAnEstimate(t *testing.T) {
	const graphs = "gpu_kernel_seconds_total{kernel=\"eager\"} 2\ngpu_graph_launches_total 4\ngpu_graph_unsplit_seconds_total 8\n"
	testkit.Contains(t, words(Summary(parse(t, graphs), 0, Screen{})), "80.0% 8.00 s 4 2.00 s CUDA graphs")
	sampled := parse(t, graphs+`gpu_graph_kernel_sampled_seconds_total{kernel="a"} 0.3`+"\n"+`gpu_graph_kernel_sampled_seconds_total{kernel="b"} 0.1`)
	testkit.Contains(t, words(Summary(sampled, 0, Screen{})), "60.0% 6.00 s ≈ a", "20.0% 2.00 s ≈ b", "estimated from a sample")
}

func TestRatesAndRestarts(t *testing.T) {
	const form = "gpu_kernel_launches_total{kernel=\"k\"} %d\ngpu_kernel_seconds_total{kernel=\"k\"} %d"
	before := parse(t, form, 1000, 10)
	testkit.Contains(t, words(Summary(parse(t, form, 1500, 11).Since(before), 5*time.Second, Screen{})), "CALLS/s", "1.00 s 100 2.00 ms k")
	testkit.Contains(t, words(Summary(parse(t, form, 50, 1).Since(before), 5*time.Second, Screen{})), "1.00 s 10.0 20.0 ms k")
}

func TestEveryWidthFits(t *testing.T) {
	all := parse(t, "gpu_kernel_launches_total{kernel=\"%[1]s\"} 1\ngpu_kernel_seconds_total{kernel=\"%[1]s\"} 1\ngpu_device_up{gpu=\"0\"} 0", "\x1b[2J"+strings.Repeat("核", 100))
	for width := 1; width < 130; width++ {
		for line := range strings.Lines(Summary(all, 0, Screen{width, 24})) {
			if line = strings.TrimSuffix(line, "\n"); runewidth.StringWidth(line) > width || strings.Contains(line, "\x1b") {
				t.Fatalf("%q at a width of %d", line, width)
			}
		}
	}
	testkit.Contains(t, Summary(all, 0, Screen{}), "DOWN", `\x1b[2J核`)
}

func TestRanksAndRuns(t *testing.T) {
	run := Run{"rank 0": rank(t, 0, 4), "rank 1": rank(t, 1, 8), "rank 2": rank(t, 2, 5)}
	testkit.Contains(t, words(run.Merged(Screen{})), "300 4.00 s 5.00 s 8.00 s rank 1 gemm", "Slowest of 3: rank 1, with 8.00 s of compute, 60.0% above")
	testkit.Contains(t, words(Compare(Run{"a": rank(t, 0, 4)}, Run{"a": rank(t, 0, 5)}, Screen{})), "4.00 s 5.00 s +25.0% +0.0% +25.0% gemm")
}

func TestLiveRestoresTheTerminal(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var out strings.Builder
	Live(ctx, &out, "title", time.Hour, func() ([]*dto.MetricFamily, error) { stop(); return nil, errors.New("gone") })
	testkit.Equal(t, "it leaves the other screen", strings.HasSuffix(out.String(), "\x1b[?25h\x1b[?1049l"), true)
}
