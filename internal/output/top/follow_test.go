package top

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTotalsComeFirstAndThenRecentRates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatcher()
		launches := 1000
		frameAfterASecond := func(newLaunches int) string {
			launches += newLaunches
			return w.scrapeAfter(t, time.Second, kernel("w", "k", launches, float64(launches)/1000))
		}

		testkit.Contains(t, frameAfterASecond(0), "title; totals", "1000 1.00 ms k")
		testkit.Contains(t, frameAfterASecond(500), "last 1s", "CALLS/s", "500 1.00 ms k")
		for range 4 {
			frameAfterASecond(10)
		}
		testkit.Contains(t, frameAfterASecond(10), "last 5s", "10.0 1.00 ms k")

		w.reading = w.follower.next(nil, errors.New("gone\x1b"))
		testkit.Contains(t, w.pressing("w", "s"), `gone\x1b`)
		testkit.Contains(t, frameAfterASecond(0), "title; totals", "1550 1.00 ms k")
	})
}

func TestSeriesThatComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatcher()
		frameOf := func(lines ...string) string { return w.scrapeAfter(t, time.Second, lines...) }
		errors := func(n int) string { return fmt.Sprint(`gpu_log_records_total{level="error",site="bad"} `, n) }
		const read = `gpu_exporter_records_total{kind="kernel"} `
		const launched = "gpu_workload_kernel_launches_total 50\n" + read + "50"

		testkit.Contains(t, frameOf(kernel("w", "reborn", 10, 1), kernel("w", "retired", 10, 1), errors(2), launched),
			"incomplete: Launches that are in no row")
		frameOf(kernel("w", "retired", 50, 5), read+"90")
		frameOf(kernel("w", "reborn", 20, 2), errors(3))
		testkit.Contains(t, frameOf(kernel("w", "reborn", 40, 4), errors(3)), "last 3s", "5 error bad")
		testkit.Contains(t, frameOf(kernel("w", "reborn", 80, 8), read+"1"),
			"last 4s", "8.00 s 20.0 100 ms reborn", "4.00 s 10.0 100 ms retired", "5 error bad")
		testkit.Contains(t, w.pressing("6"), "91 records read")
	})
}

func TestAYoungStallAndThenTheHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatcher()
		testkit.Contains(t, w.scrapeAfter(t, 2*time.Second, hangOf(2)), "totals Waiting: rank 0 has waited 2 s")
		testkit.Contains(t, w.scrapeAfter(t, 10*time.Second, hangOf(12)),
			"10s Hang: rank 0 has waited 12 s", "No kernel has finished")
	})
}
