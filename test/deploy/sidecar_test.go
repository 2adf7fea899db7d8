//go:build cgo && linux

package deploy

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

const workloadUser = 1000

// startAsContainer starts a command as a user, in a PID namespace of its own.
func startAsContainer(t *testing.T, user uint32, cmd *exec.Cmd) *testkit.Process {
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID,
		Credential: &syscall.Credential{Uid: user, Gid: user},
	}
	return testkit.Start(t, cmd)
}

// startCountingWorkload starts a program that logs without end. It keeps the number of its calls
// that have returned in countFile.
func startCountingWorkload(t *testing.T, prefix, logs, countFile string) *testkit.Process {
	program := prefix + "/host"
	runTool(t, "c++", "-std=c++17", "-pthread", "-I"+prefix+"/include", testkit.Path("test", "c", "host.cpp"),
		"-o", program, "-L"+prefix+"/lib", "-lgpulog", "-Wl,-rpath,"+prefix+"/lib")

	testkit.Check(t, os.WriteFile(countFile, make([]byte, 8), 0o600))
	testkit.Check(t, os.Chown(countFile, workloadUser, workloadUser))

	cmd := testkit.Command([]string{"GPULOG_DIR=" + logs}, program, "count", countFile, "200")
	return startAsContainer(t, workloadUser, cmd)
}

// startSidecar returns once the sidecar has read some thousands of records.
func startSidecar(t *testing.T, logs, recording string) *e2e.Exporter {
	sidecar := &e2e.Exporter{Address: testkit.Address(t)}
	cmd := e2e.Command(t, nil, "serve", "--sidecar", "--last-scrape=0s",
		"--dir", logs, "--web.listen-address", sidecar.Address, "--record", recording)
	sidecar.Process = startAsContainer(t, imageUser, cmd)

	sidecar.AwaitReady(t)
	testkit.Eventually(t, "records", func() bool {
		records, _ := sidecar.Scrape(t).Sum("gpu_log_records_total")
		return records > 5000
	})
	return sidecar
}

// As in a pod: two users, two PID namespaces, one volume. The sidecar is restarted under load.
func TestTheSidecarAndItsWorkloadAsTwoUsers(t *testing.T) {
	const sidecars = 4

	testkit.Root(t)
	t.Parallel()
	volume := testkit.MemoryDir(t)
	testkit.Check(t, os.Chmod(volume, 0o777|os.ModeSticky))
	logs := volume + "/logs"
	countFile := volume + "/count"
	prefix := filepath.Join(e2e.Scratch, "prefix")
	testkit.Output(t, e2e.Command(t, nil, "install", "--shared-dir", logs, prefix))
	workload := startCountingWorkload(t, prefix, logs, countFile)

	var recordings []string
	for i := range sidecars {
		recording := fmt.Sprint(volume, "/recording", i)
		recordings = append(recordings, recording)
		sidecar := startSidecar(t, logs, recording)
		if i == sidecars-1 {
			sidecar.AwaitSum(t, "gpu_workload_processes", 1)
			workload.Stop(syscall.SIGKILL)
			sidecar.AwaitSum(t, "gpu_workload_processes", 0)
		}
		testkit.Equal(t, "exit code", sidecar.Stop(syscall.SIGTERM), 0)
	}

	accounted := 0
	for _, path := range recordings {
		records := e2e.Read(t, path)
		accounted += records.Logged() + records.Lost()
	}
	// The workload may have been killed between its last call and counting it.
	calls := int(binary.NativeEndian.Uint64([]byte(testkit.ReadFile(t, countFile))))
	if accounted != calls && accounted != calls+1 {
		t.Errorf("%d records were read or counted as lost, after %d calls", accounted, calls)
	}
	testkit.Equal(t, "files left", len(testkit.Must(filepath.Glob(logs+"/*.gpulog"))(t)), 0)
}
