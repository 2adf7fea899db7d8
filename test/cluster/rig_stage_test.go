//go:build cgo && linux

package cluster

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/fakes"
)

// testBinary is the name of this binary in the stage.
const testBinary = "cluster.test"

// repositoryFolders are those that testkit.Path finds inside the node.
var repositoryFolders = []string{"helm", "deploy", "test/cluster/testdata"}

// stagedTools are the programs to take from PATH.
var stagedTools = []string{
	"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl", "helm", "prometheus",
}

// stagedFiles maps the files to take from GPU_EXPORTER_TOOLS to their folders in the stage.
var stagedFiles = map[string]string{
	"runtime/usr/bin/containerd":              "bin",
	"runtime/usr/bin/containerd-shim-runc-v2": "bin",
	"runtime/usr/bin/ctr":                     "bin",
	"runtime/usr/sbin/runc":                   "bin",
	"runtime/usr/lib/cni/bridge":              "cni",
	"runtime/usr/lib/cni/host-local":          "cni",
	"runtime/usr/lib/cni/loopback":            "cni",
	"runtime/bin/busybox":                     "images/busybox/bin",
}

// stage puts all that the node needs in one folder, and returns that. The node's user may have no right to read the
// repository or the tools where they are.
func stage(t *testing.T) string {
	dir := filepath.Join(e2e.Scratch, "stage")
	stageTools(t, dir)

	self := testkit.Must(os.Executable())(t)
	place(t, self, dir, "bin", testBinary)
	testkit.Check(t, os.Symlink(testBinary, filepath.Join(dir, "bin", nvidiaRuntime)))

	for _, folder := range repositoryFolders {
		testkit.Check(t, os.CopyFS(filepath.Join(dir, "repository", folder), os.DirFS(testkit.Path(folder))))
	}

	built := fakes.Builder{Dir: filepath.Join(e2e.Scratch, "fake"), Compiler: testkit.Program(t, "gcc")}
	testkit.Check(t, built.BuildFakes())
	for _, library := range []string{fakes.Machine, fakes.Driver, fakes.NVML} {
		place(t, built.Path(library), dir, "driver", filepath.Base(library))
	}
	stageImages(t, filepath.Join(dir, "images"), built)
	return dir
}

func stageTools(t *testing.T, dir string) {
	// The node runs these from the system's folders.
	testkit.Program(t, "ip")
	testkit.Program(t, "buildah")

	for _, name := range stagedTools {
		place(t, testkit.Program(t, name), dir, "bin", name)
	}
	for name, folder := range stagedFiles {
		path := filepath.Join(os.Getenv("GPU_EXPORTER_TOOLS"), name)
		if _, err := os.Stat(path); err != nil {
			testkit.Missing(t, "$GPU_EXPORTER_TOOLS/"+name)
		}
		place(t, path, dir, folder, filepath.Base(name))
	}
}

// stageImages makes the images' contexts.
func stageImages(t *testing.T, dir string, built fakes.Builder) {
	place(t, e2e.Binary(t), dir, "exporter/bin/gpu-exporter")
	place(t, e2e.Library(t), dir, "exporter/lib/libgpulog.so")
	place(t, testkit.Path("internal/device/dcgm/defaults.csv"), dir, "exporter/share/default-counters.csv")

	place(t, built.Path(fakes.Plain), dir, "workload/usr/local/bin/scenario")
	place(t, built.Path(fakes.CUPTI13), dir, "workload/usr/local/cuda/lib64", filepath.Base(fakes.CUPTI13))
	place(t, testkit.Path("test/cluster/testdata/launch"), dir, "workload/usr/local/bin/launch")

	applets := testkit.Output(t, exec.Command(filepath.Join(dir, "busybox/bin/busybox"), "--list"))
	for _, name := range strings.Fields(applets) {
		if name != "busybox" {
			testkit.Check(t, os.Symlink("busybox", filepath.Join(dir, "busybox/bin", name)))
		}
	}

	// The base has the libraries that these link to, at the same paths as here.
	linked := testkit.Output(t, exec.Command("ldd", e2e.Binary(t), e2e.Library(t), built.Path(fakes.Machine)))
	libraries := map[string]bool{}
	for _, match := range regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(linked, -1) {
		libraries[match[1]] = true
	}
	for path := range libraries {
		place(t, path, dir, "base", path)
	}
	temporary := filepath.Join(dir, "base", "tmp")
	testkit.Check(t, os.Mkdir(temporary, 0o755))
	testkit.Check(t, os.Chmod(temporary, os.ModeSticky|0o777))
}

// place puts a file where any user may read and run it. The tools are large, so it tries a hard link first.
func place(t *testing.T, source string, destination ...string) {
	t.Helper()
	const mode = 0o755

	source = testkit.Must(filepath.EvalSymlinks(source))(t)
	path := filepath.Join(destination...)
	testkit.Check(t, os.MkdirAll(filepath.Dir(path), mode))

	isPublic := testkit.Must(os.Stat(source))(t).Mode()&mode == mode
	if isPublic && os.Link(source, path) == nil {
		return
	}

	from := testkit.Must(os.Open(source))(t)
	defer from.Close()
	to := testkit.Must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode))(t)
	testkit.Must(io.Copy(to, from))(t)
	testkit.Check(t, to.Close())
}
