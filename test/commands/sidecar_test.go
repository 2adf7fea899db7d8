package commands

import (
	"fmt"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestTheSidecarOutlivesABusyPortAndWaitsForALastScrape(t *testing.T) {
	t.Parallel()
	busy := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	dir := testkit.MemoryDir(t)
	e := &e2e.Exporter{Address: busy.Addr().String()}
	e.Process = testkit.Start(t, e2e.Command(t, []string{"GPULOG_WORKLOAD=job"},
		"serve", "--sidecar", "--dir", dir, "--web.listen-address", e.Address, "--last-scrape=1h"))
	e.Await(t, "Trying again")
	testkit.Check(t, busy.Close())
	e.AwaitReady(t)
	errors := e.Scrape(t).By("gpu_log_errors_total", "workload")
	testkit.Equal(t, "errors exist at zero", errors, map[string]float64{"job": 0})

	produce(t, dir, nil, 3, time.Microsecond)
	testkit.Check(t, e.Process.Process.Signal(syscall.SIGTERM))
	e.Await(t, "bad bad")
	testkit.Equal(t, "the last scrape", e.Scrape(t).By(launches)[""], 3)
	testkit.Equal(t, "exit code", e.Stop(0), 0)
}

func TestTheSidecarNamesProcessesThatHaveNoName(t *testing.T) {
	t.Parallel()
	e := e2e.Serve(t, []string{"GPULOG_WORKLOAD=pod"}, "--sidecar", "--last-scrape=0s")
	produce(t, e.Dir, nil, 1, time.Microsecond)
	produce(t, e.Dir, gpulog.Facts{"GPULOG_WORKLOAD": "own"}, 2, time.Microsecond)
	e.AwaitSum(t, launches, 3)
	testkit.Equal(t, "launches", e.Scrape(t).By(launches, "workload"), map[string]float64{"pod": 1, "own": 2})
}

func TestASidecarThatNobodyScrapesEndsWithoutAScrape(t *testing.T) {
	t.Parallel()
	dir := testkit.MemoryDir(t)
	sidecar := testkit.Start(t, e2e.Command(t, nil,
		"serve", "--sidecar", "--dir", dir, "--web.listen-address", testkit.Address(t), "--last-scrape=1h"))
	sidecar.Await(t, "Listening")
	produce(t, dir, nil, 3, time.Microsecond)
	sidecar.Await(t, "bad bad")
	testkit.Equal(t, "exit code", sidecar.Stop(syscall.SIGTERM), 0)
}

func TestTheSidecarOutlivesABadFlag(t *testing.T) {
	dir := testkit.MemoryDir(t)
	e := e2e.Start(t, nil, "serve", "--sidecar", "--dir="+dir, "--interval=soon", "--no-such-flag")
	e.Await(t, "going on")
	produce(t, dir, nil, 3, time.Microsecond)
	e.AwaitSum(t, launches, 3)
}

// sharingSidecar is one of several on a port.
type sharingSidecar struct {
	*testkit.Process
	dir, url string
	launches int
}

func startSharing(t *testing.T, address string, number int) sharingSidecar {
	name := fmt.Sprint("pod-", number)
	s := sharingSidecar{dir: testkit.MemoryDir(t), url: "http://" + address + "/metrics?pod=" + name, launches: number}
	s.Process = testkit.Start(t, e2e.Command(t, nil,
		"serve", "--sidecar", "--dir", s.dir, "--web.listen-address", address, "--web.shared-as", name, "--last-scrape=0s"))
	produce(t, s.dir, nil, s.launches, time.Microsecond)
	s.awaitOwnMetrics(t)
	return s
}

func (s sharingSidecar) awaitOwnMetrics(t *testing.T) {
	t.Helper()
	testkit.Eventually(t, s.url, func() bool {
		families, _ := scrape.Fetch(t.Context(), s.url)
		return totals.New(families).By(launches)[""] == float64(s.launches)
	})
}

func TestSidecarsShareAPort(t *testing.T) {
	t.Parallel()
	address := testkit.Address(t)
	first := startSharing(t, address, 1)
	second := startSharing(t, address, 2)
	third := startSharing(t, address, 3)
	holder := &e2e.Exporter{Address: address}
	testkit.Equal(t, "launches, with no name", holder.Sum(t, launches), 1)

	first.Stop(syscall.SIGKILL)
	second.awaitOwnMetrics(t)
	third.awaitOwnMetrics(t)
	_, err := scrape.Fetch(t.Context(), first.url)
	testkit.Contains(t, fmt.Sprint(err), "404")

	testkit.Equal(t, "exit code", second.Stop(syscall.SIGTERM), 0)
	third.awaitOwnMetrics(t)
}

func TestCommandsInTheSidecarNeedNoFlags(t *testing.T) {
	t.Parallel()
	address := testkit.Address(t)
	s := startSharing(t, address, 7)
	(&e2e.Exporter{Address: address}).AwaitSum(t, "gpu_workload_processes", 0)
	env := []string{"GPULOG_DIR=" + s.dir, "GPU_EXPORTER_SIDECAR_URL=" + s.url}
	testkit.Contains(t, testkit.Output(t, e2e.Command(t, env, "top")), " 7 ")
	testkit.Contains(t, testkit.Output(t, e2e.Command(t, env, "check")),
		s.dir+", which an exporter is draining", "no process has started CUDA")

	s.Stop(syscall.SIGTERM)
	report, err := e2e.Command(t, env, "check").Output()
	testkit.Equal(t, "check fails with no sidecar", err != nil, true)
	testkit.Contains(t, string(report), "the sidecar does not answer")
}
