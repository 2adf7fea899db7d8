package terminal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// hangOf has rank 0 wait for rank 1.
func hangOf(seconds int) []string {
	return []string{
		fmt.Sprint(`gpu_workload_stall_seconds{rank="0",kind="communication",held_up="ranks",suspects="nccl"} `, seconds),
		fmt.Sprint(`gpu_workload_since_launch_seconds{rank="1"} `, seconds),
		`gpu_workload_host_state{rank="1",state="idle"} 1`,
	}
}

func TestAHangOpensTheSummary(t *testing.T) {
	testkit.Equal(t, "summary", words(summaryOf(parse(t, hangOf(12)...), Screen{})), words(`
		Hang: rank 0 has waited 12 s in nccl for rank 1, which has launched nothing for 12 s; its host is idle.

		RANK  COMPUTE  WAITING  STATE
		   0     none     none  waiting for 12 s
		   1     none     none  no launch for 12 s, host idle

		No kernel has finished, and work is in flight.

		0 records read; dropped: none`))
}

func TestACrashIsNeverComplete(t *testing.T) {
	summary := summaryOf(parse(t,
		`gpu_workload_crashes_total{workload="w",cause="device_assert"} 1`,
		`gpu_workload_crash_timestamp_seconds{workload="w",cause="device_assert",suspects="index"} 60`,
		kernel("index", 1, 0),
		kernel("gemm", 4, 2),
		`gpu_kernel_untimed_launches_total{kernel="gemm"} 2`,
		`gpu_kernel_untimed_launches_total{kernel="index"} 1`,
	), Screen{})
	testkit.Equal(t, "summary", words(summary), words(`
		Crash: an assertion failed in a kernel, in w at 00:01:00 UTC. Suspect: index.

		 SHARE    TIME  CALLS    MEAN  KERNEL
		100.0%  2.00 s      4  1.00 s  gemm
		          none      1          index

		0 records read; incomplete:
		Crashes, which cut a process's work short: 1`))
}

func TestManyRanksAreShortened(t *testing.T) {
	var parts []totals.Totals
	for id := range 1024 {
		parts = append(parts, rank(t, id, 4))
	}
	parts[700] = rank(t, 700, 8)

	for _, screen := range []Screen{{}, {Width: 80, Rows: 24}} {
		summary := Summary(ranks(parts...), screen)
		testkit.Contains(t, words(summary), "STATE 700 8.00 s 2.00 s straggler 0 4.00 s 6.00 s", "more ranks",
			"The median of 1024 ranks: COMPUTE 4.00 s, WAITING 6.00 s.", "gemm")
		testkit.Equal(t, "it is short", strings.Count(summary, "\n") <= 24, true)
	}
}

func TestCollectivesByOperation(t *testing.T) {
	const series = `gpu_collective_%s_total{operation="%s",communicator="%s"} %g`
	scrape := parse(t,
		fmt.Sprintf(series, "calls", "all_reduce", "a", 60.0),
		fmt.Sprintf(series, "calls", "all_reduce", "b", 40.0),
		fmt.Sprintf(series, "bytes", "all_reduce", "a", float64(8<<30)),
		fmt.Sprintf(series, "timed_calls", "all_reduce", "a", 10.0),
		fmt.Sprintf(series, "timed_seconds", "all_reduce", "a", 0.01),
		fmt.Sprintf(series, "timed_bus_bytes", "all_reduce", "a", 1.5e9),
		fmt.Sprintf(series, "calls", "send", "a", 3.0),
		fmt.Sprintf(series, "bytes", "send", "a", 2048.0),
	)
	testkit.Equal(t, "table", Table(other(scrape, "Collectives"), 0, 0), []string{
		"   BYTES  TIMED     TIME  CALLS     MEAN       BUS  COLLECTIVE",
		"8.00 GiB  10.0%  10.0 ms    100  1.00 ms  150 GB/s  all_reduce",
		"2.00 KiB  0.00%               3                     send",
		"",
	})
}
