package workload

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestVectors(t *testing.T) {
	input, want := testkit.Vectors(t)
	cmd := exec.Command(host(t), "vectors")
	cmd.Stdin = strings.NewReader(input)
	testkit.Equal(t, "frames", testkit.Output(t, cmd), want)
}

func checkTypes(t *testing.T, r *testkit.Records) {
	t.Helper()
	testkit.Equal(t, "messages", strings.Join(r.Messages(), "\n")+"\n", string(testkit.Must(os.ReadFile(testkit.Path("testdata", "types.txt")))(t)))
}

func TestTypes(t *testing.T) {
	r := e2e.Run(t, nil, "--", host(t), "types")
	checkTypes(t, r.Records)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean})
	testkit.Contains(t, r.Stderr, "named step=3")
}

func TestGates(t *testing.T) {
	r := e2e.Run(t, nil, "--", host(t), "gates")
	testkit.Equal(t, "messages", r.Messages(), []string{"every 0", "first 0", "first 1", "every 4", "every 8", "assertion failed (i % 9 != 8): i=8"})
	testkit.Equal(t, "too large", r.Lost(gpulog.TooLarge), 1)
}

func TestWithNoExporter(t *testing.T) {
	dir := testkit.MemoryDir(t)
	env, saved := []string{"GPULOG_DIR=" + dir}, filepath.Join(t.TempDir(), "saved.gpulog")
	testkit.Equal(t, "its own reading", testkit.Output(t, testkit.Command(env, host(t), "own")), "10 records, 3 right, 0 dropped\n")
	testkit.Equal(t, "what it says", testkit.Output(t, testkit.Command(append(env, "GPULOG_FILE="+saved), host(t), "types")), "")
	checkTypes(t, e2e.Read(t, saved))

	said := testkit.Output(t, testkit.Command(append(env, "GPULOG_HOST_RING=64K"), host(t), "flood"))
	testkit.Equal(t, "warnings", strings.Count(said, "no exporter reads this log"), 1)
	left := testkit.Must(filepath.Glob(dir + "/*.gpulog"))(t)
	testkit.Equal(t, "files left", len(left), 1)
	r := e2e.Read(t, left[0])
	testkit.Equal(t, "read and dropped", r.Logged()+r.Lost(gpulog.RingFull), 10001)
	testkit.Equal(t, "the last line", r.Messages()[r.Logged()-1], "the one that matters")
}

func TestWaitingLosesNothingAndEnds(t *testing.T) {
	t.Parallel()
	env := []string{"GPULOG_WHEN_FULL=wait", "GPULOG_HOST_RING=64K"}
	r := e2e.Run(t, env, "--", host(t), "threads")
	testkit.Equal(t, "records, readings and losses", []int{r.Logged(), len(r.Readings("work")), r.Lost()}, []int{32000, 16000, 0})
	testkit.Contains(t, testkit.Output(t, testkit.Command(append(env, "GPULOG_DIR="+testkit.MemoryDir(t)), host(t), "flood")), "no exporter")
}

func TestLevelChangesWhileRunning(t *testing.T) {
	e := e2e.Serve(t, nil)
	cmd := testkit.Command([]string{"GPULOG_DIR=" + e.Dir}, host(t), "echo")
	input := testkit.Must(cmd.StdinPipe())(t)
	testkit.Start(t, cmd)
	_, _ = io.WriteString(input, "before\x1b[2J\xff\n")
	e.Await(t, `info before\x1b[2J\xff`)
	testkit.Output(t, e2e.Command(t, nil, "control", "--dir", e.Dir, "--level", "DEBUG"))
	testkit.Eventually(t, "a debug line", func() bool {
		_, _ = io.WriteString(input, "after\n")
		return strings.Contains(e.Out.String(), "debug after")
	})
	testkit.Equal(t, "a line below the level", strings.Contains(e.Out.String(), "debug before"), false)
}

func TestFormatsAreCheckedAtCompileTime(t *testing.T) {
	t.Parallel()
	for call, says := range map[string]string{
		`GPULOG_INFO(0, "%d %d", 1)`: "needs more arguments", `GPULOG_INFO(0, "%d", 1, 2)`: "too many arguments",
		`GPULOG_INFO(0, "%d", 1.5)`: "does not suit", `GPULOG_INFO(0, "%d", 1LL)`: "does not suit", `GPULOG_INFO(0, "%n", big)`: "unknown conversion",
		`GPULOG_INFO(0, "%g", big)`: "at most 1,024 bytes", `GPULOG_VALUE(0, "v", "text")`: "must be one number",
		`GPULOG_INFO(0, "%g %d", gpulog::list(big, 2), 1)`: "must be the last",
	} {
		source := testkit.File(t, "bad.cpp", "#include <gpulog.h>\ndouble big[129];\nvoid f() { "+call+"; }")
		out, _ := exec.Command(testkit.Program(t, "c++"), "-std=c++17", "-fsyntax-only", include, source).CombinedOutput()
		testkit.Contains(t, string(out), says)
	}
}

func TestCompiledOutNeedsNoLibrary(t *testing.T) {
	source := testkit.File(t, "off.cpp", `#include <gpulog.h>
		int main() { int calls = 0; gpulog_t log = gpulog_open(); GPULOG_TIMER(log, "t"); GPULOG_ERROR(log, "%d", ++calls); return calls; }`)
	testkit.Output(t, exec.Command(testkit.Program(t, "c++"), "-std=c++17", "-Wall", "-Werror", "-DGPULOG_DISABLE", include, source, "-o", source+".out"))
	testkit.Equal(t, "output", testkit.Output(t, exec.Command(source+".out")), "")
}

func TestDeclarationsAgreeWithTheRealHeaders(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"CUDA12_HOME", "CUDA13_HOME"} {
		headers, _ := filepath.Glob(os.Getenv(variable) + "/targets/*/include")
		if len(headers) == 0 {
			testkit.Missing(t, variable)
		}
		testkit.Equal(t, "what the compiler says", testkit.Output(t, exec.Command("cc", "-fsyntax-only", "-w", "-idirafter", headers[0], testkit.Path("test", "c", "abi.c"))), "")
	}
}

func TestUnderSanitizers(t *testing.T) {
	for _, sanitizer := range []string{"address,undefined", "thread"} {
		t.Run(strings.ReplaceAll(sanitizer, ",", "-"), func(t *testing.T) {
			t.Parallel()
			dir, flags := t.TempDir(), []string{"-g", "-fsanitize=" + sanitizer, "-fno-sanitize-recover=all"}
			lib, program := filepath.Join(dir, library.Name), filepath.Join(dir, "host")
			testkit.Check(t, library.Build(lib, flags...))
			testkit.Output(t, compiler(t, "host.cpp", lib, program, flags...))
			env := []string{"GPULOG_LIBRARY=" + lib, "GPULOG_HOST_RING=64K", "GPULOG_WHEN_FULL=wait", "GPULOG_POWERCAP=" + powercap(t)}
			// The sanitizers' fixed mappings can collide with a randomised address space.
			under := func(mode string) []string { return []string{"setarch", "-R", program, mode} }
			for mode, records := range map[string]int{"types": 10, "gates": 6, "threads": 32000, "regions": 0, "misuse": 0, "energy": 0, "device": 0} {
				testkit.Equal(t, mode, e2e.Run(t, env, append([]string{"--"}, under(mode)...)...).Logged(), records)
			}
			env = append(env, "GPULOG_DIR="+testkit.MemoryDir(t))
			testkit.Output(t, testkit.Command(env, "setarch", under("own")[1:]...))
			testkit.Output(t, testkit.Command(append(env, fmt.Sprintf("GPULOG_FILE=%s/saved", dir)), "setarch", under("threads")[1:]...))
			testkit.Equal(t, "saved", e2e.Read(t, dir+"/saved").Logged(), 32000)
		})
	}
}
