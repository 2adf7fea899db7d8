//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/dashboards"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/fake"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// serveNode serves a mock node with one XID, and returns its address.
func serveNode(t *testing.T) string {
	node, quiet := fake.NewNode(2), slog.New(slog.DiscardHandler)
	node.GPUs[0].Run(uint32(os.Getpid()))
	set := testkit.Must(dcgm.Parse(strings.NewReader(dcgm.Defaults)))(t)
	kubelet := &pods.Kubelet{Socket: fake.Kubelet(t, fake.Pod("p", "nvidia.com/gpu", "GPU-0"))}
	monitor := device.New(device.Options{Library: node, Interval: 200 * time.Millisecond, Also: set.Needs, Log: quiet, Host: pods.Host{Proc: "/proc"}})
	watcher, registry := pods.Watch(t.Context(), map[string]pods.Source{"kubelet": kubelet.List}, time.Second, quiet), prometheus.NewRegistry()
	registry.MustRegister(device.Collector(monitor, watcher), dcgm.NewCollector(set, monitor, watcher, dcgm.Options{}))
	go monitor.Run(t.Context())
	<-monitor.Settled()
	node.XID(0, 31)
	s := httptest.NewServer(server.New(registry, quiet))
	t.Cleanup(s.Close)
	return s.Listener.Addr().String()
}

// feed writes the recordings to a folder again and again, as processes of one workload.
func feed(t *testing.T, dir string) {
	paths := append(testkit.Must(filepath.Glob(testkit.Path("testdata", "v1", "*")))(t), testkit.Path("internal", "source", "demo", "demo.gpulog.gz"))
	var feeding sync.WaitGroup
	t.Cleanup(feeding.Wait)
	feeding.Go(func() {
		for i := 0; t.Context().Err() == nil; i++ {
			writers := map[*gpulog.Process]*gpulog.Writer{}
			_ = new(files.Reader).Read(paths[i%len(paths)], gpulog.SinkFunc(func(b *gpulog.Batch) {
				if writers[b.Process] == nil {
					writers[b.Process] = testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: dir, Facts: gpulog.Facts{"GPULOG_WORKLOAD": "w", "RANK": "0"}}))(t)
				}
				w := writers[b.Process]
				for id := range b.Process.Names() - 1 {
					w.Name(b.Process.Name(uint32(id + 1)))
				}
				for index, facts := range b.Process.Devices {
					w.Device(index, facts)
				}
				w.Write(b)
			}))
			for _, w := range writers {
				_ = w.Close()
			}
			time.Sleep(100 * time.Millisecond)
		}
	})
}

type prom struct{ address string }

// series returns how many a query gives, leaving out those that are not numbers.
func (p prom) series(t *testing.T, query string) (n int) {
	response, err := http.PostForm("http://"+p.address+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		Error string
		Data  struct{ Result []struct{ Value [2]any } }
	}
	if _ = json.NewDecoder(response.Body).Decode(&answer); answer.Error != "" {
		t.Fatalf("%s: %s", query, answer.Error)
	}
	for _, r := range answer.Data.Result {
		if r.Value[1] != "NaN" {
			n++
		}
	}
	return n
}

func TestDashboardsAndRulesOnARealPrometheus(t *testing.T) {
	testkit.Program(t, "prometheus")
	node := serveNode(t)
	e := e2e.Serve(t, nil, "--kernels.communication=transpose", "--kernels.max=1024", "--lines.per-second=1")
	feed(t, e.Dir)
	variables := strings.NewReplacer(`="$instance"`, `="`+node+`"`, "$instance", ".*", "$gpu", "0", "$namespace", ".*", "$pod", ".*", "$workload", "w", "$__rate_interval", "1m", "$__range", "1h")
	for _, native := range []bool{true, false} {
		t.Run(fmt.Sprint("native=", native), func(t *testing.T) {
			t.Parallel()
			p := prom{testkit.Address(t)}
			testkit.Start(t, tool(t, "prometheus", "--web.listen-address", p.address, "--storage.tsdb.path", t.TempDir(), "--config.file", testkit.File(t, "config.yaml", fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: gpu-exporter, honor_labels: true, scrape_native_histograms: %t, static_configs: [{targets: [%q, %q]}]}]`, chart+"/rules.yaml", native, e.Address, node))))
			await := func(t *testing.T, what string, queries ...string) {
				testkit.Eventually(t, what, func() bool {
					series := 0
					for _, query := range queries {
						series += p.series(t, variables.Replace(query))
					}
					return series > 0
				})
			}
			for _, b := range dashboards.All() {
				for _, v := range b.Variables {
					await(t, "the variable "+v.Label, v.From)
				}
				for _, row := range b.Rows {
					for _, panel := range row.Panels {
						var queries []string
						for _, q := range panel.Queries {
							queries = append(queries, b.Expand(q.Expr))
						}
						if native || !strings.Contains(panel.Note, dashboards.NeedsNative) {
							await(t, b.Name+": "+panel.Title, queries...)
						}
					}
				}
			}
			for _, m := range regexp.MustCompile(`record: (\S+)`).FindAllStringSubmatch(string(testkit.Must(os.ReadFile(chart+"/rules.yaml"))(t)), -1) {
				await(t, m[1], m[1])
			}
			for _, alert := range []string{"GPUKernelError", "GPUValueNotFinite", "GPUXID", "GPURecordsDropped"} {
				await(t, alert, `ALERTS{alertstate="firing", alertname="`+alert+`"}`)
			}
			testkit.Equal(t, "series of a NaN in the solver", p.series(t, `ALERTS{name="residual"}`) > 0, true)
			own := view.NewTotals(testkit.Must(server.Scrape(t.Context(), "http://"+p.address+"/metrics"))(t))
			testkit.Equal(t, "rules that failed", own.By("prometheus_rule_evaluation_failures_total"), map[string]float64{"": 0})

			t.Run("dcgm-exporter's dashboard", func(t *testing.T) {
				board := string(testkit.Must(os.ReadFile(testkit.Samples(t, "dcgm-exporter-12239.json")[0]))(t))
				for _, m := range regexp.MustCompile(`"expr": "(.*)",`).FindAllStringSubmatch(board, -1) {
					await(t, m[1], strings.ReplaceAll(m[1], `\"`, `"`))
				}
			})
		})
	}
}
