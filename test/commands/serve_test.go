package commands

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

const launches = "gpu_kernel_launches_total"

func TestStartsWithNothing(t *testing.T) {
	e := e2e.Start(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=collector"}, "serve", "--dir", t.TempDir())
	for _, path := range []string{"/", "/-/healthy", "/-/ready", "/health"} {
		response := testkit.Must(http.Get("http://" + e.Address + path))(t)
		testkit.Equal(t, path, response.StatusCode, http.StatusOK)
		testkit.Check(t, response.Body.Close())
	}
	e.Await(t, "OTEL_EXPORTER_OTLP_ENDPOINT is not a URL")
	testkit.Equal(t, "the driver's state is known", len(e.Scrape(t).By("gpu_exporter_driver_up")), 1)
	fails(t, 1, "--web.listen-address", "serve", "--no-drain", "--no-device", "--web.listen-address", e.Address)
	testkit.Equal(t, "exit code", e.Stop(syscall.SIGTERM), 0)
}

func TestDCGMExportersFlags(t *testing.T) {
	counters := testkit.File(t, "counters.csv",
		"DCGM_FI_DEV_GPU_TEMP, gauge, Heat.\nDCGM_FI_DEV_CPU_UTIL_TOTAL, gauge, Not NVML's.\n")
	e := &e2e.Exporter{Address: testkit.Address(t)}
	env := []string{"DCGM_EXPORTER_LISTEN=" + e.Address}
	e.Process = testkit.Start(t, e2e.Command(t, env, "--no-drain", "-f", counters, "-c", "1000", "-k=false"))
	e.AwaitReady(t)
	e.Await(t, "DCGM_FI_DEV_CPU_UTIL_TOTAL")

	listed := output(t, "check", "-f", counters)
	testkit.Contains(t, listed, "served   gauge    DCGM_FI_DEV_GPU_TEMP", "1 fields would be served")
	fails(t, 1, "DCGM_FI_DEV_GPU_TEMP", "check", "-f", testkit.File(t, "typo.csv", "DCGM_FI_DEV_GPU_TEMPS, gauge,\n"))
}

func TestCheck(t *testing.T) {
	args := []string{"check", "--pod-resources-kubelet-socket", t.TempDir() + "/none", "--dir"}
	testkit.Contains(t, output(t, append(args, testkit.MemoryDir(t))...),
		"driver", "library    ok", "CUPTI", "folder     ok", "kubelet    absent", "To mend: set OTEL_EXPORTER_OTLP_ENDPOINT")
	fails(t, 1, "not on a tmpfs", append(args, testkit.Path())...)
}

func TestASecondExporterWaitsItsTurn(t *testing.T) {
	first := e2e.Serve(t, nil)
	second := e2e.Start(t, nil, "serve", "--no-device", "--dir", first.Dir)
	second.Await(t, "another exporter holds the folder")
	produce(t, first.Dir, nil, 2, time.Microsecond)
	first.AwaitSum(t, launches, 2)
	first.Stop(syscall.SIGKILL)
	produce(t, first.Dir, nil, 5, time.Microsecond)
	second.AwaitSum(t, launches, 5)
}

// Neither an output that nobody reads nor scrapers that stall hold up the drain or other scrapes.
func TestBlockedOutputAndStalledScrapers(t *testing.T) {
	t.Parallel()
	unread, blocked, err := os.Pipe()
	testkit.Check(t, err)
	defer func() { _ = unread.Close() }()
	defer func() { _ = blocked.Close() }()

	e := &e2e.Exporter{Address: testkit.Address(t), Dir: testkit.MemoryDir(t)}
	cmd := e2e.Command(t, nil,
		"serve", "--no-device", "--dir", e.Dir, "--web.listen-address", e.Address, "--lines.per-second=500")
	cmd.Stdout = blocked
	e.Process = testkit.Start(t, cmd)
	e.AwaitReady(t)

	for i := range 20 { // half never finish their request, and half never read the answer
		conn := testkit.Must(net.Dial("tcp", e.Address))(t)
		defer func() { _ = conn.Close() }()
		_, _ = fmt.Fprint(conn, "GET /metrics HTTP/1.1\r\nHost: x\r\n"+strings.Repeat("\r\n", i%2))
	}
	for round := range 5 {
		produce(t, e.Dir, nil, 5000, time.Microsecond)
		e.AwaitSum(t, "gpu_log_errors_total", float64(5000*(round+1)))
	}

	var scrapes sync.WaitGroup
	for range 40 {
		scrapes.Go(func() {
			families, err := scrape.Fetch(t.Context(), e.URL())
			launched, _ := totals.New(families).Sum(launches)
			skipped, _ := totals.New(families).Sum("gpu_exporter_export_skipped_total")
			if err != nil || launched != 25000 || skipped == 0 {
				t.Errorf("a scrape had %v launches and %v skipped lines: %v", launched, skipped, err)
			}
		})
	}
	scrapes.Wait()
	testkit.Equal(t, "exit code", e.Stop(syscall.SIGTERM), 0)
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "a\"b\\\n\x1b[2J\xff\u202e"
	e := e2e.Serve(t, nil)
	facts := gpulog.Facts{"GPULOG_WORKLOAD": name, "RANK": name}
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: e.Dir, Facts: facts}))(t)
	defer func() { _ = w.Close() }()
	w.Write(&gpulog.Batch{
		Work:    []gpulog.Work{{Name: w.Name(name), Count: 1, End: 5}},
		Regions: []gpulog.Region{{Name: w.Name(name), Count: 1, End: 5, Flags: gpulog.HasHostTime}},
		Logs:    []gpulog.Log{{Site: &gpulog.Site{ID: 1, File: name, Format: name}, Origin: gpulog.Origin{Mask: 1}}},
	})
	e.AwaitSum(t, launches, 1)
	e.Await(t, `\x1b[2J`)

	shown := e.Out.String() + output(t, "top", e.Address)
	harmless := utf8.ValidString(shown) && !strings.ContainsAny(shown, "\x1b\u202e")
	if !harmless || strings.Count(shown, `\x1b[2J`) < 5 {
		t.Errorf("it showed %q", shown)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	e := e2e.Start(t, nil, "demo")
	e.Await(t, "records read; dropped: none")
	testkit.Contains(t, e.Out.String(), "recordings from one NVIDIA H200", "Hang (finetune)", "SHARE", "NaN")
	first := e.Scrape(t).By(launches)[""]
	testkit.Eventually(t, "the loop to go on", func() bool { return e.Scrape(t).By(launches)[""] > first })
	testkit.Eventually(t, "the starved job's waste", func() bool {
		return e.Scrape(t).By("gpu_usage_seconds_total", "workload", "state")["vision idle"] > 0
	})
	testkit.Contains(t, output(t, "top", e.Address), "P99", "step")
	testkit.Equal(t, "exit code", e.Stop(syscall.SIGINT), 0)
	fails(t, 1, "no exporter answers", "top", e.Address)
}

func TestAServerThatCannotStartHarmsNothing(t *testing.T) {
	busy := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = busy.Close() }()
	dir := testkit.MemoryDir(t)
	produce(t, dir, nil, 3, time.Microsecond)
	earlier := testkit.File(t, "summary.txt", "earlier")

	fails(t, 1, "--web.listen-address",
		"serve", "--no-device", "--dir", dir, "--summary", earlier, "--web.listen-address", busy.Addr().String())
	testkit.Equal(t, "the earlier summary", testkit.ReadFile(t, earlier), "earlier")
	e2e.Start(t, nil, "serve", "--no-device", "--dir", dir).AwaitSum(t, launches, 3)
}
