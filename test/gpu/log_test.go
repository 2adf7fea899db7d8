//go:build gpu

package gpu

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestVectors(t *testing.T) {
	t.Parallel()
	input, want := testkit.Vectors(t)
	cmd := testkit.Command(nil, built("log"), "vectors")
	cmd.Stdin = strings.NewReader(input)
	testkit.Equal(t, "frames", testkit.Output(t, cmd), want)
}

func TestTypes(t *testing.T) {
	t.Parallel()
	want := string(testkit.Must(os.ReadFile(testkit.Path("testdata", "types.txt")))(t)) +
		"half 1.5 -2.5 (0.25, 65504)\nvectors (1, 2, 3, 4) (-1, 2, 3) (1, 1, 1) (-5, 6)"
	for _, name := range []string{"log", "log-cuda12"} {
		testkit.Equal(t, name, strings.Join(e2e.Run(t, nil, "--", optional(t, name), "types").Messages(), "\n"), want)
	}
}

func TestDivergenceAndPartialWarps(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("log"), "where")
	for _, l := range r.Logs {
		for i := range l.Len() {
			b, th := l.Block(), l.Thread(i)
			message, _ := l.Message(i)
			testkit.Equal(t, "origin", message, fmt.Sprintf("(%d, %d, %d) (%d, %d, %d)", b[0], b[1], b[2], th[0], th[1], th[2]))
			testkit.Equal(t, "site", l.Site.Level == gpulog.Info, th[0]%3 == 1)
		}
	}
	const threads = 12 * (2*5*3 + 5*4*3)
	testkit.Equal(t, "records, and different ones", []int{r.Logged(), len(count(r.Messages()))}, []int{threads, threads})
}

func TestRecordsArriveWhileRunningAndAfterFaults(t *testing.T) {
	for _, ending := range []string{"wait", "illegal", "trap", "killed"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			dir := testkit.MemoryDir(t)
			p := startPaused(t, injected(t, dir), "log", strings.Replace(ending, "killed", "wait", 1))
			if p.Await(t, "running"); ending == "killed" {
				time.Sleep(3 * time.Second)
				p.Stop(syscall.SIGKILL)
			}
			e := e2e.Start(t, nil, "serve", "--sidecar", "--last-scrape=0s", "--dir", dir)
			e.AwaitSum(t, "gpu_log_records_total", 256)
			if e.Await(t, "log.cu"); ending == "killed" {
				e.AwaitSum(t, "gpu_exporter_unclean_exits_total", 1)
				return
			}
			p.resume()
			testkit.Equal(t, "exit code", p.Stop(0), 0)
		})
	}
}

// soak checks every value of a flood, and that each record was either read or counted as dropped.
func soak(t *testing.T, program, seconds string, env ...string) (dropped uint64) {
	dir := testkit.MemoryDir(t)
	folder := testkit.Must(gpulog.OpenFolder(dir, nil))(t)
	ctx, stop := context.WithCancel(t.Context())
	var read, wrong, bytes uint64
	done := make(chan struct{})
	go func() {
		defer close(done)
		folder.Run(ctx, 10*time.Millisecond, gpulog.SinkFunc(func(b *gpulog.Batch) {
			for _, l := range b.Logs {
				read, bytes = read+uint64(l.Len()), bytes+64+8*uint64(len(l.Data))
				for i, id := range l.Column(0) {
					good := l.Column(1)[i] == id*0x9e3779b97f4a7c15 && uint32(id) == l.BlockX*173+l.ThreadIndex(i)
					for n := 0; l.Words > 2 && n < int(id%4); n++ {
						good = good && l.Column(2)[i] == id%4 && l.Column(3 + n)[i] == l.Column(1)[i]
					}
					if !good {
						wrong++
					}
				}
			}
			for _, l := range b.Losses {
				if dropped += l.Records; l.Reason != gpulog.RingFull {
					t.Errorf("lost %+v", l)
				}
			}
		}))
	}()
	var written uint64
	scan(t, testkit.Output(t, testkit.Command(append(env, "GPULOG_DIR="+dir), program, "soak", seconds)), &written)
	stop()
	<-done
	t.Logf("%d written, %d read in %d MiB, %d dropped", written, read, bytes>>20, dropped)
	testkit.Equal(t, "accounted for, and wrong", []uint64{read + dropped, wrong}, []uint64{written, 0})
	return dropped
}

func TestFlood(t *testing.T) {
	t.Parallel()
	soak(t, built("log"), map[bool]string{false: "3", true: "120"}[*long])
}

func TestFloodOfASmallRing(t *testing.T) {
	t.Parallel()
	if soak(t, optional(t, "log-cuda12"), "1", "GPULOG_RING=16K") == 0 {
		t.Error("nothing was dropped, so the ring was never full")
	}
}

func TestWaitingLosesNothing(t *testing.T) {
	t.Parallel()
	testkit.Equal(t, "dropped", soak(t, built("log"), "1", "GPULOG_RING=256K", "GPULOG_WHEN_FULL=wait"), 0)
}

func TestFullRingWithNoReader(t *testing.T) { // alone, since it fills the GPU
	for _, mode := range []string{"drop", "wait"} {
		t.Run(mode, func(t *testing.T) {
			dir := testkit.MemoryDir(t)
			out := testkit.Output(t, testkit.Command([]string{"GPULOG_DIR=" + dir, "GPULOG_WHEN_FULL=" + mode}, built("log"), "full"))
			testkit.Equal(t, "warnings", strings.Count(out, "no exporter reads this log"), 1)
			r := e2e.Read(t, testkit.Must(filepath.Glob(dir + "/*.gpulog"))(t)[0])
			testkit.Equal(t, "errors", count(r.Messages())["alarm"], 256)
			testkit.Equal(t, "read and dropped", r.Logged()+r.Lost(gpulog.RingFull), 1<<20+256)
		})
	}
}

func TestGatesAndValues(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("log"), "gates")
	got := count(r.Messages())
	keep(t, r, "gates")
	testkit.Equal(t, "damaged", r.Lost(gpulog.Damaged, gpulog.UnknownSite), 0)
	for message, want := range map[string]int{
		"debug": 0, "every": 10, "first": 45, "assertion failed (i % 500 != 7): i=507": 1,
		"value 2": 998, "value NaN": 1, "value +Inf": 1, "counter 3": 1000, "gauge -1.5": 1,
	} {
		testkit.Equal(t, message, got[message], want)
	}
	testkit.Equal(t, "too large", r.Lost(gpulog.TooLarge), 5)
	sections := 0
	for _, l := range r.Logs {
		if l.Site.Kind == gpulog.Timer && l.Args(0)[0].Float(0) >= 200e3 {
			sections += l.Len()
		}
	}
	if sections < 32 || sections > 200 { // one for each of 32 warps, or for each part of one that diverged
		t.Errorf("%d timer readings", sections)
	}
}

func TestLanesThatRejoin(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"log", "log-cuda12"} {
		r := e2e.Run(t, []string{"GPULOG_RING=64M"}, "--", optional(t, name), "rejoin")
		testkit.Equal(t, name, count(r.Messages()), map[string]int{"gate": 5000, "a 1": 100000, "b 2": 100000, "c 3": 100000})
	}
}

func TestContextsAndSymbols(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("log"), "contexts")
	testkit.Equal(t, "lines", count(r.Messages()), map[string]int{"info 0": 1, "info 1": 1, "info 2": 1})
	testkit.Equal(t, "contexts and kernels", []int{len(r.Process.Contexts), len(r.Kernels("_Z9by_symboli"))}, []int{3, 3})
}

func TestLevelChangesWhileRunning(t *testing.T) {
	t.Parallel()
	e := e2e.Serve(t, nil)
	p := startPaused(t, []string{"GPULOG_DIR=" + e.Dir}, "log", "level")
	p.Await(t, "waiting")
	testkit.Output(t, e2e.Command(t, nil, "control", "--dir", e.Dir, "--level", "debug"))
	time.Sleep(2 * time.Second)
	p.resume()
	e.Await(t, "debug 1")
	e.AwaitSum(t, "gpu_log_records_total", 3)
}

func TestWithNoExporter(t *testing.T) {
	t.Parallel()
	env, saved := []string{"GPULOG_DIR=" + testkit.MemoryDir(t)}, filepath.Join(t.TempDir(), "saved")
	testkit.Equal(t, "own log", testkit.Output(t, testkit.Command(env, built("log"), "own")), "12 records, 3 right, 0 dropped\n")
	var written int
	scan(t, testkit.Output(t, testkit.Command(append(env, "GPULOG_FILE="+saved, "GPULOG_WHEN_FULL=wait", "GPULOG_RING=1M"), built("log"), "soak", "0")), &written)
	testkit.Equal(t, "saved", e2e.Read(t, saved).Logged(), written)
	out := testkit.Output(t, testkit.Command([]string{"GPULOG_DIR=" + t.TempDir()}, built("log"), "types"))
	if !gpulog.InMemory(os.TempDir()) {
		testkit.Contains(t, out, "is not on a tmpfs")
	}
}

func TestHeaderUnderSanitizer(t *testing.T) {
	t.Parallel()
	for _, scenario := range [][]string{{"types"}, {"gates"}, {"soak", "0"}} {
		for _, tool := range []string{"memcheck", "synccheck"} {
			args := append([]string{"--tool", tool, "--error-exitcode=9", built("log")}, scenario...)
			testkit.Contains(t, testkit.Output(t, testkit.Command([]string{"GPULOG_DIR=" + testkit.MemoryDir(t), "GPULOG_RING=64K"}, "compute-sanitizer", args...)), "ERROR SUMMARY: 0 errors")
		}
	}
}

func TestErrorLandsOnItsLaunch(t *testing.T) {
	t.Parallel()
	c := testkit.NewCollector(t)
	e2e.Run(t, c.Env, "--", built("log"), "one-error")
	if len(c.Logs) != 1 {
		t.Fatalf("%d lines", len(c.Logs))
	}
	span := c.Span(c.Logs[0].GetSpanId())
	testkit.Equal(t, "the span's launch", testkit.Attribute(span.GetAttributes(), "gpu.kernel.shared_bytes").GetIntValue(), 3210)
	testkit.Contains(t, span.GetStatus().GetMessage(), "launch=3210")
}

func TestErrorLandsOnItsReplay(t *testing.T) {
	c := testkit.NewCollector(t)
	r := e2e.Run(t, c.Env, "--", built("log"), "graph")
	keep(t, r, "graph-error")
	if len(c.Logs) != 1 {
		t.Fatalf("%d lines", len(c.Logs))
	}
	span := c.Span(c.Logs[0].GetSpanId())
	t.Logf("anchors %+v; line %+v", r.Anchors, r.Logs[0].Origin)
	testkit.Near(t, "the span's nanoseconds", float64(span.GetEndTimeUnixNano()-span.GetStartTimeUnixNano()), 1.7e6, 0.05)
}

func TestUnderNVRTCAndInAnExtension(t *testing.T) {
	for _, framework := range []string{"with_cupy", "with_torch"} {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			r := e2e.Run(t, nil, "--", "python3", script("embedded.py"), framework)
			testkit.Equal(t, "lines", r.Messages(), []string{"x=6 and (1, 2)"})
			var seconds float64
			scan(t, r.Stdout, &seconds)
			region, kernel := r.Readings("scaling")[0], r.Kernels("scale")[0]
			testkit.Near(t, "the exported reading", float64(region.DeviceTime)/1e9, seconds, 1e-6)
			testkit.Equal(t, "the kernel's region", kernel.Region, region.ID)
		})
	}
}

func TestMumax(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", optional(t, "mumax"), built("relax.ptx"))
	testkit.Contains(t, strings.Join(r.Messages(), "\n"), "step=0 torque=0.5", "step=9 torque=0.000976562")
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean})
	testkit.Equal(t, "the last kernel's region", r.Kernels("relax")[9].Region, uint64(10))
}
