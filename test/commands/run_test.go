package commands

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func runArgs(args ...string) []string {
	return append([]string{"run", "--web.listen-address=127.0.0.1:0"}, args...)
}

func TestRunPassesOnExitCodes(t *testing.T) {
	fails(t, 7, "0 records read", runArgs("--", "sh", "-c", "exit 7")...)
	fails(t, 127, "no-such-program", runArgs("--", "no-such-program")...)
	fails(t, 1, "--record", runArgs("--record", testkit.File(t, "file", "")+"/below", "--", "true")...)
	fails(t, 127, "`srun gpu-exporter run -- PROGRAM`", runArgs("--", t.TempDir()+"/srun")...)
}

func TestRunKeepsTheUsersHooks(t *testing.T) {
	hooks := []string{"LD_PRELOAD=libm.so.6", "CUDA_INJECTION64_PATH=/theirs.so", "OPENCL_LAYERS=/layer.so"}
	r := e2e.Run(t, hooks, "--", "sh", "-c", "echo $LD_PRELOAD $CUDA_INJECTION64_PATH $OPENCL_LAYERS")
	testkit.Equal(t, "variables", r.Stdout, "libm.so.6 /theirs.so /layer.so:"+e2e.Library(t)+"\n")
	testkit.Contains(t, r.Stderr, "names another tool", "timers were yielded: 1")
}

// startRank starts a rank of job 42, which prints its folder and waits.
func startRank(t *testing.T, rank int, address, out string) *testkit.Process {
	env := []string{"SLURM_JOB_ID=42", fmt.Sprint("SLURM_PROCID=", rank)}
	return testkit.Start(t, e2e.Command(t, env, "run",
		"--web.listen-address", address,
		"--lines.per-second=0",
		"--record.max-size=4KiB",
		"--record", out+"/{job}-{rank}.gpulog.gz",
		"--summary", out+"/{job}-{rank}.txt",
		"--", "sh", "-c", `echo "dir=$GPULOG_DIR;"; exec sleep 600`))
}

// Eight ranks on one host want the same port, and are ended as a scheduler ends them.
func TestABatchJob(t *testing.T) {
	t.Parallel()
	const slowRank = 5
	busy := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = busy.Close() }()
	out := t.TempDir()
	var ranks []*testkit.Process
	for rank := range 8 {
		ranks = append(ranks, startRank(t, rank, busy.Addr().String(), out))
	}

	for rank, p := range ranks {
		p.Await(t, ";\n")
		testkit.Contains(t, p.Out.String(), "cannot be used", "--web.listen-address chooses another")
		dir := regexp.MustCompile(`dir=(.*);`).FindStringSubmatch(p.Out.String())[1]
		each := time.Millisecond
		if rank == slowRank {
			each = 1500 * time.Microsecond
		}
		produce(t, dir, gpulog.Facts{"RANK": strconv.Itoa(rank)}, 5000, each)

		p.Stop(syscall.SIGTERM)
		testkit.Equal(t, "end", p.ProcessState.String(), "signal: terminated")
		testkit.Contains(t, p.Out.String(), "gemm", "10000 records read", "reached its cap")
		_, err := os.Stat(dir)
		testkit.Equal(t, "the folder is gone", os.IsNotExist(err), true)
	}

	for _, kind := range []string{".txt", ".gpulog.gz"} {
		files := testkit.Must(filepath.Glob(out + "/42-?" + kind))(t)
		summary := output(t, append([]string{"dump", "--format=summary"}, files...)...)
		testkit.Contains(t, strings.Join(strings.Fields(summary), " "),
			"40000 5.00 s 5.00 s 7.50 s rank 5 gemm", "5 7.50 s none", "80000 records read")
	}
	comparison := output(t, "dump", "--format=summary", "--compare", out+"/42-0.txt", out+"/42-5.gpulog.gz")
	testkit.Contains(t, comparison, "+50.0%  gemm")
}
