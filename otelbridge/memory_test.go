package otelbridge_test

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

const mostNotes = 32

// notedRegions returns regions that have as many attributes as one may, each of the greatest length.
func (r *rig) notedRegions(firstID uint64, n int) (b gpulog.Batch) {
	value := strings.Repeat("v", 1024)
	for id := firstID; id < firstID+uint64(n); id++ {
		b.Regions = append(b.Regions, r.region("request", id, ms))
		for key := range mostNotes {
			b.Notes = append(b.Notes, gpulog.Note{Region: id, Key: "a" + strconv.Itoa(key), Value: value})
		}
	}
	return b
}

func longLines(n int) (logs []gpulog.Log) {
	for range n {
		logs = append(logs, line(gpulog.Info, strings.Repeat("x", 60_000), 7, 1))
	}
	return logs
}

func TestNoRequestIsTooLargeForACollector(t *testing.T) {
	const collectorsLimit = 4 << 20
	var mu sync.Mutex
	total := map[string]int64{}
	url := serveHTTP(t, func(_ http.ResponseWriter, request *http.Request) {
		size, _ := io.Copy(io.Discard, request.Body)
		if size >= collectorsLimit {
			t.Errorf("a request to %s had %d bytes", request.URL.Path, size)
		}
		mu.Lock()
		defer mu.Unlock()
		total[request.URL.Path] += size
	})

	metrics := prometheus.NewRegistry()
	counters := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "launches_total"}, []string{"kernel"})
	metrics.MustRegister(counters)
	for i := range 10_000 {
		counters.WithLabelValues(strings.Repeat("k", 500) + strconv.Itoa(i)).Inc()
	}

	r := newRig(t, otelbridge.Options{Gatherer: metrics}, "OTEL_EXPORTER_OTLP_ENDPOINT="+url, "OTEL_METRICS_EXPORTER=otlp")
	b := r.notedRegions(1, 300)
	b.Logs = longLines(100)
	r.tick(b)
	r.finish()

	for _, path := range []string{"/v1/traces", "/v1/logs", "/v1/metrics"} {
		testkit.Equal(t, path+" got more than one request may have", total[path] > collectorsLimit, true)
	}
}

// heldByBridge leaves out the classes of names, which the whole program shares and keeps.
func heldByBridge(watch *testkit.MemoryWatch) int64 { return watch.Held() - quota.Held(quota.Names) }

func TestAttributesAreShedBeforeSpans(t *testing.T) {
	const regions = 500
	watch := testkit.WatchMemory(t, 8<<20)
	r := newRig(t, otelbridge.Options{})
	b := r.notedRegions(1, regions)
	b.Work = r.kernels("k", 1, regions)
	r.tick(b)
	r.finish()

	var kept, dropped int
	for _, s := range r.Named("request") {
		kept += len(s.GetAttributes()) - 2 // its kind and its thread
		dropped += int(s.GetDroppedAttributesCount())
	}
	testkit.Equal(t, "spans", len(r.Named("request")), regions)
	testkit.Equal(t, "some attributes of each fate", kept > 0 && dropped > 0, true)
	testkit.Equal(t, "attributes accounted for", kept+dropped, regions*mostNotes)
	testkit.Equal(t, "shed", watch.Shed(quota.Attributes), int64(dropped))
	testkit.Equal(t, "held at the end", heldByBridge(watch), 0)
}

func TestManyProcessesAndACollectorThatHangsStayWithinThePool(t *testing.T) {
	url := serveHTTP(t, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	watch := testkit.WatchMemory(t, 16<<20)
	r := failingRig(t, url, "http/protobuf")
	processes := make([]*gpulog.Process, 20)
	for i := range processes {
		processes[i] = newProcess()
	}

	const neverEnds = 1 << 40
	for round := range uint64(30) {
		for _, r.process = range processes {
			b := r.notedRegions(1+4*round, 4)
			b.Work = r.kernels("k"+strconv.FormatUint(round, 10), 50, neverEnds)
			b.Logs = longLines(1)
			r.tick(b)
		}
	}
	watch.CheckHeap(t)
	testkit.Equal(t, "spans were shed", watch.Shed(quota.Queues) > 0, true)
	testkit.Equal(t, "and counted as skipped", r.ledger.Count(budget.Spans, budget.QueueFull) > 0, true)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_ = r.bridge.Close(ended)
	testkit.Eventually(t, "all memory to be given back", func() bool { return heldByBridge(watch) == 0 })
}

func TestShortOfMemoryNoSpanHasAWrongParent(t *testing.T) {
	const (
		rounds = 100
		each   = 20
	)
	watch := testkit.WatchMemory(t, 200<<10)
	r := newRig(t, otelbridge.Options{SpansPerSecond: -1})
	name := func(id uint64) string { return strconv.FormatUint(id, 10) }
	for round := range uint64(rounds) {
		var b gpulog.Batch
		for i := range uint64(each) {
			id := 1 + round*each + i
			earlier := max(1, id-min(id, i*i))
			b.Regions = append(b.Regions, r.region(name(id), id, ms))
			b.Work = append(b.Work, r.kernels("in "+name(earlier), 1, earlier)...)
		}
		r.tick(b)
	}
	r.finish() // which also checks that no span came twice

	parents := map[bool]int{}
	for _, s := range r.Spans {
		region, isKernel := strings.CutPrefix(s.GetName(), "in ")
		if !isKernel {
			continue
		}
		parent := r.Span(s.GetParentSpanId()).GetName()
		if parent != region && parent != "gpu work" {
			t.Errorf("a kernel of region %s is under %s", region, parent)
		}
		parents[parent == region]++
	}
	testkit.Equal(t, "kernels", parents[true]+parents[false], rounds*each)
	testkit.Equal(t, "some have their region and some do not", parents[true] > 0 && parents[false] > 0, true)
	testkit.Equal(t, "that is counted", watch.Shed(quota.Lineage) > 0, true)
}
