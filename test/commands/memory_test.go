//go:build linux

package commands

import (
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// The load of TestEveryCapAtOnce.
const (
	heavyRanks  = 24  // each has a dictionary that is nearly full, and shares none of it
	smallJobs   = 140 // each is a workload of its own
	heavyRounds = 5

	rankKernels     = 31000 // names
	rankRegions     = 30000
	rankSites       = 12000
	launchesInRound = 16000 // all rounds pass the cap on intervals, and each fits in the ring
	regionsInRound  = 2000
	notedInRound    = 20 // regions with all the attributes that one may have
	replaysInRound  = 1000
	eventsInRound   = 20000 // all rounds together come close to the cap of 64 MiB

	halfSentRequests = 2000
)

// written is what the totals must come to.
type written struct {
	kernels, kernelSeconds, graphs, regions, errors, events float64
}

// heavyRank is a process that is past every cap on one.
type heavyRank struct {
	*gpulog.Writer
	kernels, regions []uint32
	sites            []*gpulog.Site
	now              int64
	lastID           uint64
}

func newWriter(t *testing.T, o gpulog.WriterOptions) *gpulog.Writer {
	w := testkit.Must(gpulog.NewWriter(o))(t)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func newHeavyRank(t *testing.T, dir string, rank int) *heavyRank {
	facts := gpulog.Facts{"GPULOG_WORKLOAD": "heavy", "RANK": strconv.Itoa(rank)}
	r := &heavyRank{Writer: newWriter(t, gpulog.WriterOptions{Dir: dir, Facts: facts}), now: time.Now().UnixNano()}
	r.Device(0, gpulog.Facts{"uuid": fmt.Sprint("GPU-", rank)})
	for i := range rankKernels {
		r.kernels = append(r.kernels, r.Name(fmt.Sprintf("kernel_%d_%083d", rank, i)))
	}
	for i := range rankRegions {
		r.regions = append(r.regions, r.RegionName(fmt.Sprintf("request %d %080d", rank, i)))
	}
	for i := range rankSites {
		format := fmt.Sprintf("rank %d failed check %0100d", rank, i)
		r.sites = append(r.sites, &gpulog.Site{ID: uint64(i + 1), File: "k.cu", Format: format, Level: gpulog.Error})
	}
	return r
}

// launch returns a kernel of a microsecond, after a gap that makes it an interval of its own.
func (r *heavyRank) launch(i int, sum *written) gpulog.Work {
	r.now += 2000
	sum.kernels++
	sum.kernelSeconds += 1e-6
	return gpulog.Work{Name: r.kernels[i%rankKernels], Start: r.now, End: r.now + 1000, Count: 1}
}

func (r *heavyRank) addWork(b *gpulog.Batch, sum *written) {
	for i := range launchesInRound {
		w := r.launch(i, sum)
		w.Region = r.lastID + uint64(i%regionsInRound) + 1
		b.Work = append(b.Work, w)
	}
	for i := range replaysInRound {
		node := r.launch(i, sum)
		node.Graph = uint32(i + 1)
		node.Correlation = uint32(r.lastID) + uint32(i)
		b.Work = append(b.Work, node)
		b.Memory = append(b.Memory, gpulog.Memory{Time: r.now, Bytes: uint64(i), Peak: replaysInRound})
		sum.graphs++
	}
}

func (r *heavyRank) addRegions(b *gpulog.Batch, sum *written) {
	value := strings.Repeat("v", 1024)
	for i := range regionsInRound {
		r.lastID++
		region := gpulog.Region{ID: r.lastID, Start: r.now - 5000, End: r.now, Count: 1, Flags: gpulog.HasHostTime}
		region.Name = r.regions[r.lastID%rankRegions]
		b.Regions = append(b.Regions, region)
		sum.regions++

		for key := 0; key < 32 && i%(regionsInRound/notedInRound) == 0; key++ {
			b.Notes = append(b.Notes, gpulog.Note{Region: r.lastID, Key: fmt.Sprint("a", key), Value: value})
		}
	}
}

func (r *heavyRank) round(sum *written) {
	var b gpulog.Batch
	r.addWork(&b, sum)
	r.addRegions(&b, sum)
	for _, site := range r.sites {
		b.Logs = append(b.Logs, gpulog.Log{Site: site, Origin: gpulog.Origin{Clock: r.now, Mask: 1}})
		sum.errors++
	}

	r.Write(&gpulog.Batch{Notes: b.Notes}) // as in a program, they come before their regions
	b.Notes = nil
	r.Write(&b)
}

// writeProbes adds wide stores to shared memory to a launch that has not ended.
func writeProbes(w *gpulog.Writer, sum *written) {
	site := &gpulog.Site{ID: 1, File: "k.cu", Format: "store", Kind: gpulog.Probe}
	var data [64]uint64
	for i := range eventsInRound {
		for lane := range 32 {
			data[lane] = uint64(i%400*32+lane) * 16
			data[32+lane] = uint64(tracegen.Shared)<<56 | 16
		}
		origin := gpulog.Origin{Clock: time.Now().UnixNano(), Launch: 1, Mask: math.MaxUint32, Words: 2, Segment: 1}
		w.Write(&gpulog.Batch{Logs: []gpulog.Log{{Site: site, Origin: origin, Data: data[:]}}})
		sum.events += 32
	}
}

// sendHalfRequests leaves connections open in the middle of large headers. The exporter may close any of them.
func sendHalfRequests(t *testing.T, address string, n int) {
	request := []byte("GET /metrics HTTP/1.1\r\nHost: x\r\nX-Large: " + strings.Repeat("x", 60_000))
	for range n {
		conn := testkit.Must(net.Dial("tcp", address))(t)
		t.Cleanup(func() { _ = conn.Close() })
		_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
		_, _ = conn.Write(request)
	}
}

// watchAnonymousMemory returns the most that a process has had so far, in KiB.
//
// That, and the kernel's own memory, is what a cgroup cannot take back. VmHWM also has the log files, which are charged
// to their producers, and the program's code, which can be paged out.
func watchAnonymousMemory(t *testing.T, pid int) *atomic.Int64 {
	var peak atomic.Int64
	go func() {
		for t.Context().Err() == nil {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			_, rest, _ := strings.Cut(string(status), "RssAnon:")
			var now int64
			_, _ = fmt.Sscan(rest, &now) // it stays 0 once the process has ended
			peak.Store(max(peak.Load(), now))
			time.Sleep(5 * time.Millisecond)
		}
	}()
	return &peak
}

func awaitRecords(t *testing.T, e *e2e.Exporter, sum written) {
	testkit.Eventually(t, "the records to be read", func() bool {
		time.Sleep(100 * time.Millisecond)
		families, _ := scrape.Fetch(t.Context(), e.URL())
		read := totals.New(families).By("gpu_exporter_records_total", "kind")
		return read["kernel"] == sum.kernels && read["region"] == sum.regions && read["probe"] == sum.events
	})
}

func TestEveryCapAtOnce(t *testing.T) {
	hung := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(hung.Close)
	files := t.TempDir()
	summary := filepath.Join(files, "summary.txt")
	env := []string{
		"GOMAXPROCS=2", // as under the chart's limit on CPU
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + hung.URL, "OTEL_METRICS_EXPORTER=otlp", "OTEL_METRIC_EXPORT_INTERVAL=2000",
	}
	e := e2e.Serve(t, env, "--sidecar", "--last-scrape=0s", "--summary", summary,
		"--record", filepath.Join(files, "all.gpulog"), "--record.max-size=32MiB")
	peak := watchAnonymousMemory(t, e.Process.Process.Pid)

	var sum written
	var ranks []*heavyRank
	for rank := range heavyRanks {
		ranks = append(ranks, newHeavyRank(t, e.Dir, rank))
	}
	probed := newWriter(t, gpulog.WriterOptions{Dir: e.Dir, RingBytes: 16 << 20})
	for round := range heavyRounds {
		for _, r := range ranks {
			r.round(&sum)
		}
		writeProbes(probed, &sum)
		for job := range smallJobs / heavyRounds {
			facts := gpulog.Facts{"GPULOG_WORKLOAD": fmt.Sprint("job ", round, job)}
			w := newWriter(t, gpulog.WriterOptions{Dir: e.Dir, RingBytes: 4 << 10, Facts: facts})
			w.Write(&gpulog.Batch{Work: []gpulog.Work{ranks[0].launch(0, &sum)}})
		}
		sendHalfRequests(t, e.Address, halfSentRequests/heavyRounds)
		awaitRecords(t, e, sum)
	}
	testkit.Check(t, probed.Close()) // which has its launch analysed, if it has kept its events
	testkit.Eventually(t, "the probed launch's result", func() bool {
		return len(e.Scrape(t).By("gpu_trace_sampled_total")) > 0
	})

	live := e.Scrape(t)
	t.Log("held:", live.By("gpu_exporter_memory_held_bytes", "use"))
	shed := live.By("gpu_exporter_memory_shed_total", "use")
	t.Log("shed:", shed)
	for _, use := range []string{"attributes", "lineage", "probes", "recording", "names", "connections", "series"} {
		testkit.Equal(t, use+" were shed", shed[use] > 0, true)
	}

	e.Stop(syscall.SIGTERM)
	t.Logf("peak: %d MiB", peak.Load()>>10)
	const limitKiB = 128 << 10
	testkit.Equal(t, "the peak is known, and within the limit", peak.Load() > 0 && peak.Load() < limitKiB, true)
	checkTotals(t, summary, sum)
}

func checkTotals(t *testing.T, summary string, sum written) {
	saved := totals.New(testkit.Must(scrape.ReadText(strings.NewReader(testkit.ReadFile(t, summary))))(t))
	for family, want := range map[string]float64{
		"gpu_kernel_launches_total":          sum.kernels,
		"gpu_kernel_seconds_total":           sum.kernelSeconds,
		"gpu_workload_busy_seconds_total":    sum.kernelSeconds,
		"gpu_graph_launches_total":           sum.graphs,
		"gpu_region_calls_total":             sum.regions,
		"gpu_log_errors_total":               sum.errors,
		"gpu_exporter_records_dropped_total": 0,
	} {
		got, present := saved.Sum(family)
		testkit.Equal(t, family+" is there", present, true)
		testkit.Near(t, family, got, want, 1e-9)
	}
}
