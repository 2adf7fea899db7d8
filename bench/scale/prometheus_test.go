//go:build cgo && linux

package scale

import (
	"net/http"
	"os/exec"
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
	address := testkit.Address(t)
	flags = append(flags,
		"--web.listen-address", address,
		"--log.level=warn",
		"--config.file", yamlFile(t, config),
		"--storage.tsdb.path", dir,
		// No block is rewritten while queries are timed.
		"--storage.tsdb.max-block-duration", blockLength.String(),
		"--no-storage.tsdb.allow-overlapping-compaction",
	)
	p := &prometheus{url: "http://" + address}
	p.process = testkit.Start(t, exec.Command(testkit.Program(t, "prometheus"), flags...))
	p.API = v1.NewAPI(testkit.Must(api.NewClient(api.Config{Address: p.url}))(t))
	testkit.Eventually(t, "Prometheus to be ready", p.isReady)
	return p
}

func (p *prometheus) isReady() bool {
	response, err := http.Get(p.url + "/-/ready")
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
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
