package workload

import (
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// What host.cpp's scenarios write.
const (
	typesRecords    = 10
	gatesRecords    = 6
	threadsReadings = 8 * 2000
	threadsRecords  = 2 * threadsReadings
	floodRecords    = 10001
)

func TestVectors(t *testing.T) {
	input, want := testkit.Vectors(t)
	cmd := exec.Command(host(t), "vectors")
	cmd.Stdin = strings.NewReader(input)
	testkit.Equal(t, "frames", testkit.Output(t, cmd), want)
}

// checkTypes checks the records of the scenario "types".
func checkTypes(t *testing.T, r *testkit.Records) {
	t.Helper()
	want := testkit.ReadFile(t, testkit.Path("testdata", "types.txt"))
	testkit.Equal(t, "messages", strings.Join(r.Messages(), "\n")+"\n", want)
}

func TestTypes(t *testing.T) {
	r := e2e.Run(t, nil, "--", host(t), "types")
	checkTypes(t, r.Records)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean})
	testkit.Contains(t, r.Stderr, "named step=3")
}

func TestGates(t *testing.T) {
	r := e2e.Run(t, nil, "--", host(t), "gates")
	want := []string{"every 0", "first 0", "first 1", "every 4", "every 8", "assertion failed (i % 9 != 8): i=8"}
	testkit.Equal(t, "messages", r.Messages(), want)
	testkit.Equal(t, "too large", r.Lost(gpulog.TooLarge), 1)
}

func TestWithNoExporter(t *testing.T) {
	dir := testkit.MemoryDir(t)
	inDir := "GPULOG_DIR=" + dir

	testkit.Equal(t, "its own reading", runHost(t, "own", inDir), "10 records, 3 right, 0 dropped\n")

	saved := filepath.Join(t.TempDir(), "saved.gpulog")
	testkit.Equal(t, "what it says", runHost(t, "types", inDir, "GPULOG_FILE="+saved), "")
	checkTypes(t, e2e.Read(t, saved))

	said := runHost(t, "flood", inDir, "GPULOG_HOST_RING=64K")
	testkit.Equal(t, "warnings", strings.Count(said, "no exporter reads this log"), 1)

	// Only the last run's records went nowhere, so only its log stays.
	left := testkit.Must(filepath.Glob(dir + "/*.gpulog"))(t)
	testkit.Equal(t, "files left", len(left), 1)
	r := e2e.Read(t, left[0])
	testkit.Equal(t, "read and dropped", r.Logged()+r.Lost(gpulog.RingFull), floodRecords)
	testkit.Equal(t, "the last line", r.Messages()[r.Logged()-1], "the one that matters")
}

func TestWaitingLosesNothingAndEnds(t *testing.T) {
	t.Parallel()
	env := []string{"GPULOG_WHEN_FULL=wait", "GPULOG_HOST_RING=64K"}
	r := e2e.Run(t, env, "--", host(t), "threads")
	testkit.Equal(t, "records", r.Logged(), threadsRecords)
	testkit.Equal(t, "readings", len(r.MeterReadings("work")), threadsReadings)
	testkit.Equal(t, "losses", r.Lost(), 0)

	env = append(env, "GPULOG_DIR="+testkit.MemoryDir(t))
	testkit.Contains(t, runHost(t, "flood", env...), "no exporter")
}

func TestLevelChangesWhileRunning(t *testing.T) {
	e := e2e.Serve(t, nil)
	cmd := testkit.Command([]string{"GPULOG_DIR=" + e.Dir}, host(t), "echo")
	input := testkit.Must(cmd.StdinPipe())(t)
	testkit.Start(t, cmd)

	_, _ = io.WriteString(input, "before\x1b[2J\xff\n")
	e.Await(t, `info before\x1b[2J\xff`) // escaped, so that it cannot clear the terminal

	testkit.Output(t, e2e.Command(t, nil, "control", "--dir", e.Dir, "--level", "DEBUG"))
	testkit.Eventually(t, "a debug line", func() bool {
		_, _ = io.WriteString(input, "after\n")
		return strings.Contains(e.Out.String(), "debug after")
	})
	testkit.Equal(t, "a line below the level", strings.Contains(e.Out.String(), "debug before"), false)
}
