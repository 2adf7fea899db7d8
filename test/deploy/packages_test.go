//go:build cgo && linux

package deploy

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// installed returns a path among what .ci/tools installs.
func installed(t *testing.T, path string) string {
	path = filepath.Join(os.Getenv("GPU_EXPORTER_TOOLS"), path)
	if _, err := os.Stat(path); err != nil || os.Getenv("GPU_EXPORTER_TOOLS") == "" {
		testkit.Missing(t, path)
	}
	return path
}

const program = `#include <gpulog.h>
int main() { GPULOG_INFO(nullptr, "residual %g", 0.5); }`

// mainJob runs a program that logs under an installed exporter, away from the checkout and its cache.
func mainJob(t *testing.T, exporter string, command ...string) {
	t.Helper()
	cmd := testkit.Command([]string{"XDG_CACHE_HOME=" + t.TempDir()}, exporter, append([]string{"run", "--web.listen-address=127.0.0.1:0", "--"}, command...)...)
	cmd.Dir = t.TempDir()
	testkit.Contains(t, testkit.Output(t, cmd), "residual 0.5", "1 records read; dropped: none")
}

func TestTheRelease(t *testing.T) {
	t.Parallel()
	sysroot, unpacked := installed(t, "release/x86_64-conda-linux-gnu/sysroot"), t.TempDir()
	archive := strings.Fields(testkit.Output(t, testkit.Command([]string{"DIST=" + t.TempDir()}, testkit.Path("deploy", "release"), "1.2.3")))
	testkit.Output(t, exec.Command("tar", "-C", unpacked, "--strip-components=1", "-xf", archive[len(archive)-1]))
	exporter, source := unpacked+"/bin/gpu-exporter", filepath.Dir(testkit.File(t, "main.cpp", program))

	t.Run("under glibc 2.28", func(t *testing.T) {
		loader := sysroot + "/lib64/ld-linux-x86-64.so.2"
		testkit.Contains(t, testkit.Output(t, exec.Command(loader, "--library-path", sysroot+"/lib64", exporter, "--version")), "version 1.2.3")
		for _, path := range []string{exporter, unpacked + "/lib/libgpulog.so"} {
			file := testkit.Must(elf.Open(path))(t)
			for _, symbol := range testkit.Must(file.ImportedSymbols())(t) {
				var minor int
				if _, _ = fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); minor > 28 {
					t.Errorf("%s needs %+v", path, symbol)
				}
			}
			testkit.Check(t, file.Close())
		}
	})

	t.Run("pkg-config", func(t *testing.T) {
		testkit.Program(t, "pkg-config")
		testkit.Output(t, testkit.Command([]string{"PKG_CONFIG_PATH=" + unpacked + "/lib/pkgconfig"}, "sh", "-ec",
			`c++ -std=c++17 "$0/main.cpp" -o "$0/by-pkg-config" $(pkg-config --cflags --libs 'gpulog = 1.2.3')`, source))
		mainJob(t, exporter, "env", "LD_LIBRARY_PATH="+unpacked+"/lib", source+"/by-pkg-config")
	})

	t.Run("CMake", func(t *testing.T) {
		testkit.Check(t, os.WriteFile(source+"/CMakeLists.txt", []byte("cmake_minimum_required(VERSION 3.18)\nproject(p CXX)\nfind_package(gpulog REQUIRED)\n"+
			"add_executable(main main.cpp)\ntarget_link_libraries(main gpulog::gpulog)\n"), 0o644))
		testkit.Output(t, tool(t, "cmake", "-S", source, "-B", source+"/build", "-DCMAKE_PREFIX_PATH="+unpacked))
		testkit.Output(t, tool(t, "cmake", "--build", source+"/build"))
		mainJob(t, exporter, source+"/build/main")
	})

	t.Run("image", func(t *testing.T) {
		testkit.Root(t)
		store := t.TempDir()
		buildah := func(args ...string) string {
			cmd := tool(t, "buildah", append([]string{"--storage-driver=vfs", "--root", store + "/root", "--runroot", store + "/run"}, args...)...)
			cmd.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot")
			return testkit.Output(t, cmd)
		}
		// The base has only glibc, as the real one has, which cannot be pulled in a test.
		buildah("from", "--name=base", "scratch")
		for _, name := range []string{"ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2"} {
			buildah("copy", "base", testkit.Must(filepath.EvalSymlinks(sysroot+"/lib64/"+name))(t), "/lib64/"+name)
		}
		buildah("commit", "base", "glibc")
		buildah("bud", "--pull-never", "--build-arg=BASE=glibc", "-t", "gpu-exporter", "-f", testkit.Path("deploy", "Containerfile"), unpacked)
		buildah("from", "--pull-never", "--name=c", "gpu-exporter")
		testkit.Contains(t, buildah("run", "c", "--", "/usr/local/bin/gpu-exporter", "check", "-f", "/etc/dcgm-exporter/default-counters.csv"), "would be served")
		volume := testkit.MemoryDir(t)
		testkit.Check(t, os.Chmod(volume, 0o777))
		buildah("run", "-v", volume+":/opt/gpulog", "c", "--", "/usr/local/bin/gpu-exporter", "install", "/opt/gpulog")
		testkit.Equal(t, "the library's owner", testkit.Must(os.Stat(volume+"/lib/libgpulog.so"))(t).Sys().(*syscall.Stat_t).Uid, 65532)
	})
}

func TestInstallingFromAGitURL(t *testing.T) {
	t.Parallel()
	if testkit.Program(t, "git"); exec.Command("git", "-C", testkit.Path(), "rev-parse").Run() != nil {
		t.Skip("this is not a git checkout")
	}
	dir := filepath.Dir(testkit.File(t, "main.cpp", program))
	testkit.Output(t, testkit.Command([]string{"GOBIN=" + dir, "GOFLAGS=-trimpath"}, "sh", "-ec", `cd "$0"; git clone -q "file://$1" clone; go install -C clone ./cmd/gpu-exporter; rm -rf clone
XDG_CACHE_HOME=$PWD/cache ./gpu-exporter install prefix; c++ -std=c++17 -Iprefix/include main.cpp -Lprefix/lib -lgpulog -Wl,-rpath,"$0/prefix/lib"`, dir, testkit.Path()))
	mainJob(t, dir+"/gpu-exporter", dir+"/a.out")
}

// As in a pod: two users, two PID namespaces, one volume. The sidecar is restarted under load.
func TestTheSidecarAndItsWorkloadAsTwoUsers(t *testing.T) {
	t.Parallel()
	testkit.Root(t)
	volume, prefix := testkit.MemoryDir(t), filepath.Join(e2e.Scratch, "prefix")
	logs, count := volume+"/logs", volume+"/count"
	testkit.Check(t, os.Chmod(volume, 0o777|os.ModeSticky))
	testkit.Output(t, e2e.Command(t, nil, "install", "--shared-dir", logs, prefix))
	testkit.Output(t, tool(t, "c++", "-std=c++17", "-pthread", "-I"+prefix+"/include", testkit.Path("test", "c", "host.cpp"), "-o", prefix+"/host", "-L"+prefix+"/lib", "-lgpulog", "-Wl,-rpath,"+prefix+"/lib"))
	testkit.Check(t, os.WriteFile(count, make([]byte, 8), 0o600))
	testkit.Check(t, os.Chown(count, 1000, 1000))
	as := func(user uint32, cmd *exec.Cmd) *testkit.Process {
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Credential: &syscall.Credential{Uid: user, Gid: user}}
		return testkit.Start(t, cmd)
	}
	workload := as(1000, testkit.Command([]string{"GPULOG_DIR=" + logs}, prefix+"/host", "count", count, "200"))
	var recordings []string
	for last := range 4 {
		recordings = append(recordings, fmt.Sprint(volume, "/recording", last))
		e := &e2e.Exporter{Address: testkit.Address(t)}
		e.Process = as(65532, e2e.Command(t, nil, "serve", "--sidecar", "--last-scrape=0s", "--dir", logs, "--web.listen-address", e.Address, "--record", recordings[last]))
		e.AwaitReady(t)
		testkit.Eventually(t, "records", func() bool { return e.Scrape(t).By("gpu_log_records_total")[""] > 5000 })
		if last == 3 {
			workload.Stop(syscall.SIGKILL)
			e.AwaitSum(t, "gpu_exporter_unclean_exits_total", 1)
		}
		testkit.Equal(t, "exit code", e.Stop(syscall.SIGTERM), 0)
	}
	counted := -int(binary.NativeEndian.Uint64(testkit.Must(os.ReadFile(count))(t)))
	for _, path := range recordings {
		r := e2e.Read(t, path)
		counted += r.Logged() + r.Lost()
	}
	testkit.Equal(t, fmt.Sprint("at most the last call is unaccounted for, and not ", counted), counted == 0 || counted == 1, true)
	testkit.Equal(t, "files left", len(testkit.Must(filepath.Glob(logs+"/*.gpulog"))(t)), 0)
}
