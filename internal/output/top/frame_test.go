package top

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v3"
	"github.com/mattn/go-runewidth"

	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// busyNode has a job that hangs, one that starves, one with many kernels, an error, a loss and eight GPUs.
func busyNode(t *testing.T) *watcher {
	lines := []string{
		hangOf(12),
		kernel("ddp", "nccl", 10, 2),
		kernel("resnet", "convolution", 1000, 1),
		`gpu_line_kernel_seconds_total{workload="resnet",kernel="convolution",line="models/resnet.py:9, in Conv2d"} 1`,
		`gpu_workload_elapsed_seconds_total{workload="resnet"} 10`,
		`gpu_workload_idle_seconds_total{workload="resnet",reason="elsewhere"} 9`,
		`gpu_line_idle_seconds_total{workload="resnet",reason="elsewhere",line="train.py:5, in DataLoader"} 9`,
		`gpu_workload_kernel_seconds_total{workload="ddp"} 2`,
		`gpu_workload_kernel_seconds_total{workload="resnet"} 1`,
		`gpu_workload_kernel_seconds_total{workload="solver"} 8.2`,
		`gpu_log_records_total{workload="solver",level="error",site="` + "\x1b[2J" + strings.Repeat("核", 60) + `"} 3`,
		`gpu_exporter_records_dropped_total{reason="ring_full"} 7`,
	}
	for i := 1; i <= 40; i++ {
		lines = append(lines, kernel("solver", fmt.Sprint("stencil_", i), 100-i, float64(i)/100))
	}
	for gpu := range 8 {
		lines = append(lines, fmt.Sprintf(`gpu_device_up{gpu="%d",uuid="%[1]d"} 1
gpu_device_info{gpu="%[1]d",uuid="%[1]d",model="NVIDIA H100"} 1
gpu_device_power_watts{gpu="%[1]d",uuid="%[1]d"} %d`, gpu, 100+gpu))
	}

	w := newWatcher()
	w.scrapeAfter(t, 0, lines...)
	return w
}

func TestEachTabAt80By24(t *testing.T) {
	w := busyNode(t)
	var all strings.Builder
	for range tabs {
		all.WriteString(w.text(standard) + "\n")
		w.pressing(tcell.KeyRight)
	}
	testkit.Golden(t, "testdata/tabs.txt", all.String())
}

func TestEveryScreenFits(t *testing.T) {
	w := busyNode(t)
	for range tabs {
		for _, width := range []int{1, 2, 15, 40, 79, 200} {
			for _, rows := range []int{1, 2, 3, 5, 10, 60} {
				frame := w.frame(terminal.Screen{Width: width, Rows: rows})
				testkit.Equal(t, "rows", len(frame), rows)
				for _, l := range frame {
					if runewidth.StringWidth(l.text) > width || strings.Contains(l.text, "\x1b") {
						t.Fatalf("%q at a width of %d", l.text, width)
					}
				}
			}
		}
		w.pressing(tcell.KeyTab, tcell.KeyEnd)
	}
}

func TestSorting(t *testing.T) {
	w := busyNode(t)
	firstRow := func(words string) string {
		rows := words[strings.LastIndex(words, " KERNEL "):]
		return rows[:min(len(rows), 75)]
	}
	testkit.Contains(t, firstRow(w.words()), "ddp nccl")
	testkit.Contains(t, firstRow(w.pressing("s", "s", "s")), "1000 resnet")
	testkit.Contains(t, w.pressing("s"), "; by MEAN", "MEAN WORKLOAD", "200 ms ddp")
	testkit.Contains(t, firstRow(w.pressing("r")), "101 µs solver stencil_1 ")
	testkit.Contains(t, firstRow(w.pressing("s", "s")), "convolution")
	testkit.Equal(t, "after the last column", w.pressing("s"), busyNode(t).words())
}

func TestScrollingReachesEveryRowAndStopsAtTheEnds(t *testing.T) {
	for _, tab := range []string{"1", "3"} {
		w := busyNode(t)
		start := w.pressing(tab)
		testkit.Equal(t, "above the start", w.pressing(tcell.KeyUp, "k", tcell.KeyPgUp), start)
		testkit.Contains(t, w.pressing(tcell.KeyDown, "j"), "from row 3")

		seen := w.pressing(tcell.KeyHome)
		for range 10 {
			seen += w.pressing(tcell.KeyPgDn)
		}
		for i := 1; i <= 40; i++ {
			testkit.Contains(t, seen, fmt.Sprintf("stencil_%d ", i))
		}
		end := w.words()
		testkit.Equal(t, "by the key for the end", w.pressing(tcell.KeyHome, tcell.KeyEnd), end)
	}
}

func TestOneWorkloadAtATime(t *testing.T) {
	w := busyNode(t)
	all := w.words()
	testkit.Contains(t, w.pressing("w"), "only ddp", "Hang: rank 0", "100.0% 2.00 s 10 200 ms nccl")

	resnet := w.pressing("w")
	testkit.Contains(t, resnet, "only resnet GPU idle 90% of 10.0 s.", "Give it more workers", "7 ring_full")
	for _, others := range []string{"Hang", "RANK", "stencil", "error"} {
		testkit.Equal(t, others, strings.Contains(resnet, others), false)
	}
	testkit.Equal(t, "after the last", w.pressing("w", "w"), all)
}

func TestANodeWithNoWorkloadShowsItsGPUs(t *testing.T) {
	w := newWatcher()
	testkit.Contains(t, w.scrapeAfter(t, 0, `gpu_device_up{gpu="0"} 0`), "totals GPU DEVICE 0 DOWN q quit")
	testkit.Contains(t, w.pressing("2"), "No workload uses a GPU.")
	testkit.Contains(t, w.pressing(tcell.KeyLeft, tcell.KeyLeft), "[More]")
}
