//go:build cgo && linux

package cluster

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// The node's users and groups are a range of the host's that owns nothing. It is wide enough for those that OpenShift
// assigns, which start at 1,000,000,000.
const (
	firstHostID = 1 << 30
	idCount     = 1 << 30
)

// inNamespaces returns a command that runs as root and as process 1 of new namespaces. The kernel kills all in them
// when it ends, and kills it when the thread that started it ends.
func inNamespaces(name string, args ...string) *exec.Cmd {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstHostID, Size: idCount}}
	cmd := exec.Command(name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS |
			syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		UidMappings:                ids,
		GidMappings:                ids,
		GidMappingsEnableSetgroups: true,
		Credential:                 &syscall.Credential{Uid: 0, Gid: 0},
		Pdeathsig:                  syscall.SIGKILL,
	}
	return cmd
}

// skipWithoutNamespaces skips in CI too, since no tool can give a machine this right.
func skipWithoutNamespaces(t *testing.T) {
	probe := inNamespaces(testkit.Program(t, "mount"), "--no-mtab", "-t", "proc", "proc", "/proc")
	if output, err := probe.CombinedOutput(); err != nil {
		t.Skipf("the cluster needs root, and the right to make user namespaces and mount /proc in them: %v %s", err, output)
	}
}

// runInside runs the staged copy of this binary in new namespaces.
func runInside(t *testing.T, stageDir string) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// The node's user may have no right to walk to the stage, so it inherits that as its working folder.
	t.Chdir(stageDir)

	// Process 1 must reap the orphans of containerd's shims, which a shell does while it waits.
	args := append([]string{"-c", `"$@"; exit $?`, "init", "./bin/" + testBinary}, insideFlags...)
	if deadline, ok := t.Deadline(); ok {
		// The inner run times out first, since its stacks are the ones that tell why.
		args = append(args, "-test.timeout="+(time.Until(deadline)-5*time.Second).String())
	}
	cmd := inNamespaces("/bin/sh", args...)
	cmd.Env = []string{
		insideVariable + "=1",
		"PATH=" + rigDir + "/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME=" + stateDir,
		"GPU_EXPORTER_ROOT=" + rigDir + "/repository",
		"GPU_EXPORTER_CI=" + os.Getenv("GPU_EXPORTER_CI"),
	}
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stdout
	if err := cmd.Run(); err != nil {
		t.Fatalf("the tests inside the node: %v", err)
	}
}
