package commands

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

var traceWithStacks = testkit.Path("internal", "source", "chrometrace", "testdata", "stacks.json.gz")

func profileURL(e *e2e.Exporter) string { return "http://" + e.Address + "/debug/pprof/gpu" }

// goPprof returns what the real tool prints, which must not have tried to find symbols.
func goPprof(t *testing.T, args ...string) string {
	t.Helper()
	env := []string{"PPROF_TMPDIR=" + t.TempDir()}
	report := testkit.Output(t, testkit.Command(env, "go", append([]string{"tool", "pprof"}, args...)...))
	for _, complaint := range []string{"ymboliz", "binary"} {
		if strings.Contains(report, complaint) {
			t.Errorf("pprof speaks of %q:\n%s", complaint, report)
		}
	}
	return report
}

// dumpProfile returns the profile's path, and what the command said.
func dumpProfile(t *testing.T, files ...string) (path, said string) {
	path = filepath.Join(t.TempDir(), "gpu.pb.gz")
	out := testkit.Must(os.Create(path))(t)
	var stderr strings.Builder
	cmd := e2e.Command(t, nil, append([]string{"dump", "--format=pprof"}, files...)...)
	cmd.Stdout = out
	cmd.Stderr = &stderr
	testkit.Check(t, cmd.Run())
	testkit.Check(t, out.Close())
	return path, stderr.String()
}

func TestADumpedProfileOpensInPprof(t *testing.T) {
	t.Parallel()
	p := gpulog.NewProcess(gpulog.Facts{"program": "train", "RANK": "3"})
	stack := p.InternStack(0, gpulog.Frame{Function: gpulog.Function{File: "train.py", Name: "<module>"}, Line: 15})
	var recording strings.Builder
	recorder := gpulog.NewRecorder(&recording, 0)
	recorder.Consume(&gpulog.Batch{
		Process: p,
		Status:  gpulog.Status{Exit: gpulog.Clean},
		Work:    []gpulog.Work{{Name: p.Intern("_Z4gemmIfEvv"), Stack: stack, Count: 1, Start: 1e18, End: 1e18 + 7e6}},
	})
	testkit.Check(t, recorder.Close())

	path, said := dumpProfile(t, testkit.File(t, "run.gpulog", recording.String()), traceWithStacks)
	testkit.Equal(t, "what dump says", said, "")
	testkit.Contains(t, goPprof(t, "-top", path), "Type: gpu", "gemm<float>()", "LlamaAttention.forward", "[backward]")
	testkit.Contains(t, goPprof(t, "-top", "-lines", path), "<module> train.py:15")
	testkit.Contains(t, goPprof(t, "-traces", path), "rank:  3", "workload:  pytorch", "class:  copy")
	testkit.Contains(t, goPprof(t, "-top", "-sample_index=idle", path), "Type: idle", "idle: launching")
	testkit.Contains(t, goPprof(t, "-top", "-tagfocus=rank=^3$", path), "accounting for 7ms")
}

func TestDumpSaysWhichFilesLackWhatAProfileNeeds(t *testing.T) {
	t.Parallel()
	untimed := testkit.File(t, "untimed.json", `[{"ph": "X", "cat": "kernel", "name": "k", "ts": 0, "dur": 0}]`)
	path, said := dumpProfile(t, untimed, fixture("basics"), traceWithStacks)
	testkit.Contains(t, said, "untimed.json: it has no measured time", "basics.gpulog.gz: it has no stacks")
	testkit.Equal(t, "lines", strings.Count(said, "\n"), 2)
	testkit.Must(profile.ParseData([]byte(testkit.ReadFile(t, path))))(t)

	fails(t, 1, "no time to make a profile of", "dump", "--format=pprof", untimed)
	fails(t, 1, "it is a summary", "dump", "--format=pprof", testkit.File(t, "s", "# gpu-exporter summary\n"))
}

func TestDumpWritesNoProfileToATerminal(t *testing.T) {
	terminal := testkit.Must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	defer func() { _ = terminal.Close() }()
	cmd := e2e.Command(t, nil, "dump", "--format=pprof", traceWithStacks)
	cmd.Stdout = terminal
	dump := testkit.Start(t, cmd)
	dump.Await(t, "a profile is not text")
	testkit.Equal(t, "exit code", dump.Stop(0), 1)
}

func TestPprofFetchesAProfile(t *testing.T) {
	t.Parallel()
	replay := e2e.Start(t, nil, "replay", traceWithStacks)
	testkit.Contains(t, goPprof(t, "-top", "-seconds=600", profileURL(replay)), "LlamaAttention.forward")

	refused, _ := testkit.Command(nil, "go", "tool", "pprof", "-top", "-seconds=601", profileURL(replay)).CombinedOutput()
	testkit.Contains(t, string(refused), "400 Bad Request", "from 1 to 600")

	demo := e2e.Start(t, nil, "demo")
	testkit.Contains(t, goPprof(t, "-tags", "-seconds=2", profileURL(demo)), "workload", "compute")
}

// answer is an exporter's, with a status of 0 if there was none.
type answer struct {
	status int
	body   []byte
}

func fetch(url string) answer {
	response, err := http.Get(url)
	if err != nil {
		return answer{}
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return answer{status: response.StatusCode, body: body}
}

func TestAnExporterThatEndsAnswersWithWhatItHas(t *testing.T) {
	const atOnce = 4
	for name, args := range map[string][]string{
		"serve":   {"serve", "--no-device"},
		"sidecar": {"serve", "--sidecar", "--last-scrape=0s", "--web.shared-as=pod"},
		"run":     {"run", "--no-device", "--", "sleep", "600"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testkit.MemoryDir(t)
			e := e2e.Start(t, nil, args[0], append([]string{"--dir", dir}, args[1:]...)...)
			produce(t, dir, nil, 1, time.Second)
			e.AwaitSum(t, launches, 1)

			answers := make(chan answer)
			for range atOnce + 1 {
				go func() { answers <- fetch(profileURL(e) + "?seconds=600&pod=pod") }()
			}
			testkit.Equal(t, "one too many", (<-answers).status, http.StatusTooManyRequests)
			produce(t, dir, nil, 3, time.Millisecond)
			e.Stop(syscall.SIGTERM)

			for range atOnce {
				got := testkit.Must(profile.ParseData((<-answers).body))(t)
				testkit.Equal(t, "samples", len(got.Sample), 1)
				testkit.Equal(t, "nanoseconds", got.Sample[0].Value, []int64{3e6, 0})
			}
		})
	}
}

func TestProfilesNeedTheMetricsPassword(t *testing.T) {
	t.Parallel()
	const hashOfSecret = "$2a$04$ksGE7BVwzFsNIqn3mqmsPu5pkF61ERUVS3Q7kplb4fjVAVCTyJxR2"
	config := testkit.File(t, "web.yml", "basic_auth_users: {ann: "+hashOfSecret+"}")
	e := &e2e.Exporter{Address: testkit.Address(t)}
	e.Process = testkit.Start(t, e2e.Command(t, nil,
		"replay", "--web.listen-address", e.Address, "--web.config.file", config, traceWithStacks))
	e.Await(t, "have been read")

	testkit.Equal(t, "without it", fetch(profileURL(e)).status, http.StatusUnauthorized)
	testkit.Contains(t, goPprof(t, "-top", strings.Replace(profileURL(e), "//", "//ann:secret@", 1)), "[backward]")
}
