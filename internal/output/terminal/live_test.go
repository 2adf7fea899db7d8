package terminal

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestLiveRedrawsAndThenRestoresTheTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		var out strings.Builder
		Live(ctx, &out, "title", time.Second, func() ([]*dto.MetricFamily, error) { return nil, errors.New("gone") })

		testkit.Equal(t, "frames", strings.Count(out.String(), "title; totals"), 3)
		testkit.Equal(t, "it leaves the other screen", strings.HasSuffix(out.String(), "\x1b[?25h\x1b[?1049l"), true)
	})
}

func TestLiveShowsTotalsAndThenRecentRates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		launches := 1000
		var fault error
		view := liveView{title: "title", gather: func() ([]*dto.MetricFamily, error) {
			return families(t, kernel("k", launches, float64(launches)/1000)), fault
		}}
		frameAfterASecond := func(newLaunches int) string {
			time.Sleep(time.Second)
			launches += newLaunches
			return words(view.next(Screen{Width: 80, Rows: 24}))
		}

		testkit.Contains(t, frameAfterASecond(0), "title; totals", "1000 1.00 ms k")
		testkit.Contains(t, frameAfterASecond(500), "last 1s", "CALLS/s", "500 1.00 ms k")
		for range 4 {
			frameAfterASecond(10)
		}
		testkit.Contains(t, frameAfterASecond(10), "last 5s", "10.0 1.00 ms k")

		fault = errors.New("gone\x1b")
		testkit.Contains(t, frameAfterASecond(0), `gone\x1b`)
		fault = nil
		testkit.Contains(t, frameAfterASecond(0), "title; totals", "1550 1.00 ms k")
	})
}

func TestLiveFollowsSeriesThatComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines []string
		view := liveView{title: "title", gather: func() ([]*dto.MetricFamily, error) { return families(t, lines...), nil }}
		frameOf := func(scraped ...string) string {
			time.Sleep(time.Second)
			lines = scraped
			return words(view.next(Screen{Width: 80, Rows: 24}))
		}
		const read = `gpu_exporter_records_total{kind="kernel"} `
		const launched = "gpu_workload_kernel_launches_total 50\n" + read + "50"

		testkit.Contains(t, frameOf(kernel("reborn", 10, 1), kernel("retired", 10, 1), errorAt("bad", 2), launched),
			"incomplete: Launches that are in no row, since their series have expired: 30")
		frameOf(kernel("retired", 50, 5), read+"90")
		frameOf(kernel("reborn", 20, 2), errorAt("bad", 3))
		testkit.Contains(t, frameOf(kernel("reborn", 40, 4), errorAt("bad", 3)), "last 3s", "5 error bad")
		testkit.Contains(t, frameOf(kernel("reborn", 80, 8), read+"1"),
			"last 4s", "8.00 s 20.0 100 ms reborn", "4.00 s 10.0 100 ms retired", "5 error bad", "91 records read")
	})
}
