//go:build cgo && linux

package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// replayRecordings serves all recordings of incidents and loops, and returns their names. Each is a workload of that
// name, which began a minute ago.
func replayRecordings(t *testing.T) (exporter *e2e.Exporter, names []string) {
	paths := glob(t, testkit.Path("testdata", "incidents", "*"))
	paths = append(paths, glob(t, testkit.Path("testdata", "loops", "*-light.*"))...)
	folder := t.TempDir()
	var copies []string
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".gpulog.gz")
		renamed := filepath.Join(folder, name+".gpulog")
		copyToPresent(t, path, renamed, name)
		names = append(names, name)
		copies = append(copies, renamed)
	}
	return e2e.Start(t, nil, "replay", copies...), names
}

func copyToPresent(t *testing.T, from, to, workload string) {
	out := testkit.Must(os.Create(to))(t)
	recorder := gpulog.NewRecorder(out, 0)
	var offset int64
	testkit.Check(t, new(files.Reader).Read(from, gpulog.SinkFunc(func(b *gpulog.Batch) {
		if offset == 0 && b.Time != 0 {
			offset = time.Now().Add(-time.Minute).UnixNano() - b.Time
		}
		b.Process.Facts["GPULOG_WORKLOAD"] = workload
		moved := gpulog.Batch{Process: b.Process, Status: b.Status}
		moved.Append(b)
		moved.Shift(offset)
		recorder.Consume(&moved)
	})))
	testkit.Check(t, recorder.Close())
	testkit.Check(t, out.Close())
}

// alertsOf returns the labels of the alerts that recordings must raise. Wanted is keyed by patterns of names.
func alertsOf(names []string, wanted map[string]string) []string {
	var alerts []string
	for pattern, labels := range wanted {
		for _, name := range names {
			if regexp.MustCompile(pattern).MatchString(name) {
				alerts = append(alerts, fmt.Sprintf("{workload=%q, %s}", name, labels))
			}
		}
	}
	return alerts
}

func TestRulesOnRecordings(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "prometheus")
	exporter, names := replayRecordings(t)
	t.Run("as they ended", func(t *testing.T) { checkEndings(t, exporter, names) })
	t.Run("if they went on", func(t *testing.T) { checkRepeated(t, exporter, names) })
}

// checkEndings has Prometheus scrape the recordings. Their hangs last under 20 s.
func checkEndings(t *testing.T, exporter *e2e.Exporter, names []string) {
	rules := renderRules(t, `--set-json=monitoring.alerts={"GPURanksWaiting": {"threshold": 10, "for": "0s"}}`)
	p := startPrometheusWith(t, testkit.File(t, "rules.yaml", rules), false, exporter.Address)

	wanted := alertsOf(names, map[string]string{
		"^hang-":            `alertname="GPURanksWaiting", rank="1"`,
		"^(illegal|resnet)": `alertname="GPUCrash", cause="illegal_address"`,
		"assert":            `alertname="GPUCrash", cause="device_assert"`,
		"^out_of_memory":    `alertname="GPUCrash", cause="out_of_memory"`,
	})
	var selectors []string
	for _, labels := range wanted {
		p.await(t, labels, "ALERTS"+labels)
		selectors = append(selectors, "ALERTS"+labels)
	}
	others := `ALERTS{alertstate="firing"} unless (` + strings.Join(selectors, " or ") + ")"
	testkit.Equal(t, "other alerts", p.values(t, others), nil)
	p.checkNoRuleFailed(t)
}
