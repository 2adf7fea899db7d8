//go:build cgo && linux

package scale

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// The history ends with a block that has all series. Its last 20 minutes are for the rules to run into.
var (
	lastBlock = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	present   = lastBlock.Add(100 * time.Minute)
)

// history is a fleet's past, as a Prometheus that ran the rules would have it. Before the last block it has only the
// metrics that are read that far back. Its parts are kept in a folder, under names that say what they hold.
type history struct {
	options
	rules     ruleFile
	lookbacks lookbacks
}

// build returns a folder for a Prometheus's data.
func (h history) build(t testing.TB) string {
	if h.dir == "" {
		h.dir = t.TempDir()
	}
	h.lookbacks.addInputs(t, h.rules)
	data := h.scratch(t)
	fleet := sync.OnceValue(func() *fleet { return newFleet(t, h.gpus, present) })
	h.link(t, data, "all", func(dir string) {
		block{start: lastBlock, native: h.native, wanted: everything}.write(t, fleet(), dir)
	})

	for end := lastBlock; len(h.lookbacks.beyond(present.Sub(end))) > 0; end = end.Add(-blockLength) {
		names := h.lookbacks.beyond(present.Sub(end))
		wanted := func(family string) bool { return slices.Contains(names, family) }
		h.link(t, data, fmt.Sprintf("older-%x", hash(end, names)), func(dir string) {
			block{start: end.Add(-blockLength), native: h.native, wanted: wanted}.write(t, fleet(), dir)
		})
	}

	var inputs uint64 // stands for the rules so far, which the next may read
	for _, group := range h.rules.Groups {
		for _, r := range group.Rules {
			back := h.lookbacks[r.Record]
			if r.Record == "" || back == 0 {
				continue
			}
			inputs = hash(inputs, r.Record, r.Expr, back, group.Interval)
			alone := ruleGroup{Name: group.Name, Interval: group.Interval, Rules: []rule{r}}
			h.link(t, data, fmt.Sprintf("recorded-%x", inputs), func(dir string) { record(t, alone, back, data, dir) })
		}
	}
	return data
}

// scratch returns a folder that lasts for the test, on the file system of the parts.
func (h history) scratch(t testing.TB) string {
	testkit.Check(t, os.MkdirAll(h.dir, 0o750))
	dir := testkit.Must(os.MkdirTemp(h.dir, "scratch-"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// link adds a part's blocks to data. It has the part written first, unless an earlier run has.
func (h history) link(t testing.TB, data, name string, write func(dir string)) {
	part := filepath.Join(h.dir, fmt.Sprintf("%d-gpus-native-%t-%s", h.gpus, h.native, name))
	if _, err := os.Stat(part); err != nil {
		unfinished := h.scratch(t)
		write(unfinished)
		testkit.Check(t, os.Rename(unfinished, part))
	}
	testkit.Output(t, exec.Command("cp", "--recursive", "--link", part+"/.", data))
}

// record writes what a group would have recorded from data, up to the present.
func record(t testing.TB, group ruleGroup, back time.Duration, data, dir string) {
	p := startPrometheus(t, data, object{}, "--query.timeout=1h")
	defer p.stop()
	testkit.Output(t, exec.Command(testkit.Program(t, "promtool"), "tsdb", "create-blocks-from", "rules", "--quiet",
		"--url", p.url,
		"--start", present.Add(-back).Format(time.RFC3339),
		"--end", present.Format(time.RFC3339),
		"--output-dir", dir,
		yamlFile(t, ruleFile{Groups: []ruleGroup{group}}),
	))
}
