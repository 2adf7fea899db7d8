//go:build cgo && linux

package deploy

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	loggingProgram = `#include <gpulog.h>
int main() { GPULOG_INFO(nullptr, "residual %g", 0.5); }`

	cmakeProject = `cmake_minimum_required(VERSION 3.18)
project(p CXX)
find_package(gpulog REQUIRED)
add_executable(main main.cpp)
target_link_libraries(main gpulog::gpulog)
`

	releaseVersion = "1.2.3"
	oldestGlibc    = 28    // the minor version
	imageUser      = 65532 // the user id in the container image
)

// programFolder returns a new folder that has loggingProgram as main.cpp.
func programFolder(t *testing.T) string {
	return filepath.Dir(testkit.File(t, "main.cpp", loggingProgram))
}

// checkMainJob runs a build of loggingProgram under an installed exporter, away from the checkout and its cache.
func checkMainJob(t *testing.T, exporter string, command ...string) {
	t.Helper()
	args := append([]string{"run", "--web.listen-address=127.0.0.1:0", "--"}, command...)
	cmd := testkit.Command([]string{"XDG_CACHE_HOME=" + t.TempDir()}, exporter, args...)
	cmd.Dir = t.TempDir()
	testkit.Contains(t, testkit.Output(t, cmd), "residual 0.5", "1 records read; dropped: none")
}

// oldSysroot returns the folder in which .ci/tools installs the oldest glibc that a release supports.
func oldSysroot(t *testing.T) string {
	tools := os.Getenv("GPU_EXPORTER_TOOLS")
	path := filepath.Join(tools, "release/x86_64-conda-linux-gnu/sysroot")
	if _, err := os.Stat(path); err != nil || tools == "" {
		testkit.Missing(t, path)
	}
	return path
}

// release is the archive that deploy/release builds, unpacked.
type release struct {
	prefix   string
	exporter string
	sysroot  string
}

func buildRelease(t *testing.T) release {
	sysroot := oldSysroot(t)
	build := testkit.Command([]string{"DIST=" + t.TempDir()}, testkit.Path("deploy", "release"), releaseVersion)
	output := strings.Fields(testkit.Output(t, build))
	archive := output[len(output)-1]

	prefix := t.TempDir()
	runTool(t, "tar", "-C", prefix, "--strip-components=1", "-xf", archive)
	return release{prefix: prefix, exporter: prefix + "/bin/gpu-exporter", sysroot: sysroot}
}

func TestTheRelease(t *testing.T) {
	t.Parallel()
	r := buildRelease(t)
	t.Run("under glibc 2.28", r.checkOldGlibc)
	t.Run("pkg-config", r.checkPkgConfig)
	t.Run("CMake", r.checkCMake)
	t.Run("image", r.checkImage)
}

func (r release) checkOldGlibc(t *testing.T) {
	libraries := r.sysroot + "/lib64"
	version := exec.Command(libraries+"/ld-linux-x86-64.so.2", "--library-path", libraries, r.exporter, "--version")
	testkit.Contains(t, testkit.Output(t, version), "version "+releaseVersion)

	for _, path := range []string{r.exporter, r.prefix + "/lib/libgpulog.so"} {
		file := testkit.Must(elf.Open(path))(t)
		for _, symbol := range testkit.Must(file.ImportedSymbols())(t) {
			var minor int
			_, _ = fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor)
			if minor > oldestGlibc {
				t.Errorf("%s needs %+v", path, symbol)
			}
		}
		testkit.Check(t, file.Close())
	}
}

func (r release) checkPkgConfig(t *testing.T) {
	const script = `c++ -std=c++17 main.cpp -o main $(pkg-config --cflags --libs 'gpulog = ` + releaseVersion + `')`

	testkit.Program(t, "pkg-config")
	build := testkit.Command([]string{"PKG_CONFIG_PATH=" + r.prefix + "/lib/pkgconfig"}, "sh", "-ec", script)
	build.Dir = programFolder(t)
	testkit.Output(t, build)
	checkMainJob(t, r.exporter, "env", "LD_LIBRARY_PATH="+r.prefix+"/lib", build.Dir+"/main")
}

func (r release) checkCMake(t *testing.T) {
	source := programFolder(t)
	testkit.Check(t, os.WriteFile(source+"/CMakeLists.txt", []byte(cmakeProject), 0o644))
	runTool(t, "cmake", "-S", source, "-B", source+"/build", "-DCMAKE_PREFIX_PATH="+r.prefix)
	runTool(t, "cmake", "--build", source+"/build")
	checkMainJob(t, r.exporter, source+"/build/main")
}

func (r release) checkImage(t *testing.T) {
	const exporter = "/usr/local/bin/gpu-exporter"

	testkit.Root(t)
	store := t.TempDir()
	buildah := func(args ...string) string {
		storage := []string{"--storage-driver=vfs", "--root", store + "/root", "--runroot", store + "/run"}
		cmd := tool(t, "buildah", append(storage, args...)...)
		cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot")
		return testkit.Output(t, cmd)
	}

	// A test cannot pull the real base image. Like that one, this has only glibc.
	buildah("from", "--name=base", "scratch")
	for _, name := range []string{"ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2"} {
		library := testkit.Must(filepath.EvalSymlinks(r.sysroot + "/lib64/" + name))(t)
		buildah("copy", "base", library, "/lib64/"+name)
	}
	buildah("commit", "base", "glibc")

	containerfile := testkit.Path("deploy", "Containerfile")
	buildah("bud", "--pull-never", "--build-arg=BASE=glibc", "-t", "gpu-exporter", "-f", containerfile, r.prefix)
	buildah("from", "--pull-never", "--name=c", "gpu-exporter")

	report := buildah("run", "c", "--", exporter, "check", "-f", "/etc/dcgm-exporter/default-counters.csv")
	testkit.Contains(t, report, "would be served")

	volume := testkit.MemoryDir(t)
	testkit.Check(t, os.Chmod(volume, 0o777))
	buildah("run", "-v", volume+":/opt/gpulog", "c", "--", exporter, "install", "/opt/gpulog")
	library := testkit.Must(os.Stat(volume + "/lib/libgpulog.so"))(t)
	testkit.Equal(t, "the library's owner", library.Sys().(*syscall.Stat_t).Uid, imageUser)
}

func TestInstallingFromAGitURL(t *testing.T) {
	// The clone is removed first, so that the binary has to do without it.
	const script = `
git clone -q "file://$REPOSITORY" clone
go install -C clone ./cmd/gpu-exporter
rm -rf clone
XDG_CACHE_HOME=$PWD/cache ./gpu-exporter install prefix
c++ -std=c++17 -Iprefix/include main.cpp -Lprefix/lib -lgpulog -Wl,-rpath,"$PWD/prefix/lib"`

	t.Parallel()
	if err := tool(t, "git", "-C", testkit.Path(), "rev-parse").Run(); err != nil {
		t.Skip("this is not a git checkout")
	}

	dir := programFolder(t)
	env := []string{"REPOSITORY=" + testkit.Path(), "GOBIN=" + dir, "GOFLAGS=-trimpath"}
	install := testkit.Command(env, "sh", "-ec", script)
	install.Dir = dir
	testkit.Output(t, install)
	checkMainJob(t, dir+"/gpu-exporter", dir+"/a.out")
}
