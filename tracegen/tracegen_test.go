package tracegen_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

func TestKnownAnswersFromARealGPU(t *testing.T) {
	for _, name := range []string{"authored", "automatic"} {
		r := e2e.Read(t, testkit.Path("testdata", "v1", "probes-"+name+".gpulog.gz"))
		e2e.CheckKnownAnswers(t, r)
		testkit.Contains(t, fmt.Sprint(r.Results), "out-of-range load of 4 bytes", "block 3,0,0 thread 63", "race on shared address", "known.cu:")
	}
}

// event is one thread's, at an address in shared memory.
type event struct {
	text           string
	thread         uint16
	address, bytes uint64
}

func analyse(losses []gpulog.Loss, events ...event) map[string]float64 {
	got, b := &testkit.Records{}, &gpulog.Batch{Process: gpulog.NewProcess(gpulog.Facts{}), Losses: losses, Status: gpulog.Status{Exit: gpulog.Clean}}
	for i, e := range events {
		b.Logs = append(b.Logs, gpulog.Log{
			Site: &gpulog.Site{Kind: gpulog.Probe, Format: e.text}, Data: []uint64{e.address, e.bytes | 1<<56},
			Origin: gpulog.Origin{Clock: int64(i), Mask: 1 << (e.thread % 32), FirstThread: e.thread &^ 31, Words: 2, Segment: 1},
		})
	}
	tracegen.NewRunner(got, tracegen.Builtin()...).Consume(b)
	return e2e.Figures(got)
}

func TestRaces(t *testing.T) {
	at := func(kind string, thread uint16) event { return event{kind, thread, 8, 4} }
	for name, c := range map[string]struct {
		events []event
		key    string
		want   float64
	}{
		"an earlier reader":     {[]event{at("load", 1), at("load", 2), at("load", 2), at("store", 2)}, "race.read_write_races", 1},
		"two writers":           {[]event{at("store", 1), {"store", 40, 11, 1}}, "race.write_write_races", 1},
		"a warp's barrier":      {[]event{at("store", 1), at("warp_barrier", 1), at("warp_barrier", 2), at("load", 2)}, "race.read_write_races", 0},
		"but not between warps": {[]event{at("store", 1), at("warp_barrier", 1), at("warp_barrier", 40), at("load", 40)}, "race.read_write_races", 1},
		"atomics":               {[]event{at("atomic", 1), at("atomic", 2), at("load", 3)}, "race.read_write_races", 0},
		"unseen ordering":       {[]event{at("opaque mbarrier", 1), at("store", 1), at("load", 2)}, "race.no_verdict", 1},
		"replays of a graph":    {[]event{at("enter", 1), at("store", 1), at("enter", 1), at("load", 2)}, "race.read_write_races", 0},
		"misaligned":            {[]event{{"load", 1, 6, 4}, {"load", 1, 4, 12}}, "memory_checker.misaligned", 1},
	} {
		got, present := analyse(nil, c.events...)["unknown "+c.key]
		testkit.Equal(t, name, []any{got, present}, []any{c.want, true})
	}
}

func TestLostEventsGiveNoVerdict(t *testing.T) {
	testkit.Equal(t, "results", analyse([]gpulog.Loss{{Records: 1}}, event{"store", 1, 0, 4}, event{"load", 2, 0, 4}), map[string]float64{"unknown all.no_verdict": 1})
}

func TestAnOutsideModuleAddsAnAnalysis(t *testing.T) {
	dir, root := t.TempDir(), testkit.Must(filepath.Abs(testkit.Path()))(t)
	own := string(testkit.Must(os.ReadFile(root + "/go.mod"))(t))
	const module = "github.com/gpuexporter/gpu-exporter"
	for name, content := range map[string]string{
		"go.mod":          strings.Replace(own, module, "example.org/outside", 1) + "require " + module + " v0.0.0\nreplace " + module + " => " + root + "\n",
		"go.sum":          string(testkit.Must(os.ReadFile(root + "/go.sum"))(t)),
		"outside_test.go": string(testkit.Must(os.ReadFile("testdata/outside_test.go"))(t)),
	} {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	cmd := testkit.Command([]string{"RECORDING=" + root + "/testdata/v1/probes-authored.gpulog.gz"}, "go", "test", "-v")
	cmd.Dir = dir
	testkit.Contains(t, testkit.Output(t, cmd), "--- PASS: TestBarriers")
}
