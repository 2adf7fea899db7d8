//go:build cgo && linux

package scale

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/procfs"
	"go.yaml.in/yaml/v3"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// object is part of a YAML file.
type object = map[string]any

// prometheus is a real server. It has its default limits on queries.
type prometheus struct {
	v1.API
	url     string
	process *testkit.Process
}

func startPrometheus(t testing.TB, dir string, config object, flags ...string) *prometheus {
	flags = append(flags,
		"--log.level=warn",
		// No block is rewritten while queries are timed.
		"--storage.tsdb.max-block-duration", blockLength.String(),
		"--no-storage.tsdb.allow-overlapping-compaction",
	)
	url, process := testkit.StartPrometheus(t, dir, yamlFile(t, config), flags...)
	client := testkit.Must(api.NewClient(api.Config{Address: url}))(t)
	return &prometheus{API: v1.NewAPI(client), url: url, process: process}
}

func (p *prometheus) stop() { p.process.Stop(syscall.SIGTERM) }

// metrics returns what the server says of itself.
func (p *prometheus) metrics(t testing.TB) totals.Totals {
	return totals.New(testkit.Must(scrape.Fetch(t.Context(), p.url+"/metrics"))(t))
}

func (p *prometheus) proc(t testing.TB) procfs.Proc {
	return testkit.Must(procfs.NewProc(p.process.Process.Pid))(t)
}

func (p *prometheus) cpuTime(t testing.TB) time.Duration {
	return seconds(testkit.Must(p.proc(t).Stat())(t).CPUTime())
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func yamlFile(t testing.TB, content any) string {
	return testkit.File(t, "file.yaml", string(testkit.Must(yaml.Marshal(content))(t)))
}

// loadAverage shows how far other programs may have lengthened the times.
func loadAverage(t testing.TB) string {
	return strings.Fields(testkit.ReadFile(t, "/proc/loadavg"))[0]
}
