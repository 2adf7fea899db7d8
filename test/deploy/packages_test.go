//go:build cgo && linux

package deploy

import (
	"os"
	"path/filepath"
	"strings"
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
	testkit.Contains(t, testkit.Output(t, cmd), "residual 0.5", "1 record read; dropped: none")
}

func needCheckout(t *testing.T) {
	if err := tool(t, "git", "-C", testkit.Path(), "rev-parse").Run(); err != nil {
		t.Skip("this is not a git checkout")
	}
}

func (r release) checkPkgConfig(t *testing.T) {
	const script = `c++ -std=c++17 main.cpp -o main $(pkg-config --cflags --libs 'gpulog = ` + releaseVersion + `')`

	testkit.Program(t, "pkg-config")
	libraries := r.prefix(amd64) + "/lib"
	build := testkit.Command([]string{"PKG_CONFIG_PATH=" + libraries + "/pkgconfig"}, "sh", "-ec", script)
	build.Dir = programFolder(t)
	testkit.Output(t, build)
	checkMainJob(t, r.exporter(amd64), "env", "LD_LIBRARY_PATH="+libraries, build.Dir+"/main")
}

func (r release) checkCMake(t *testing.T) {
	source := programFolder(t)
	testkit.Check(t, os.WriteFile(source+"/CMakeLists.txt", []byte(cmakeProject), 0o644))
	runTool(t, "cmake", "-S", source, "-B", source+"/build", "-DCMAKE_PREFIX_PATH="+r.prefix(amd64))
	runTool(t, "cmake", "--build", source+"/build")
	checkMainJob(t, r.exporter(amd64), source+"/build/main")
}

func TestInstallingFromAGitURL(t *testing.T) {
	// The clone is removed first, so that the binary has to do without it.
	const script = `
git clone -q "file://$REPOSITORY" clone
go install -C clone ./cmd/gpu-exporter
git -C clone rev-parse HEAD >revision
rm -rf clone
XDG_CACHE_HOME=$PWD/cache ./gpu-exporter install prefix
c++ -std=c++17 -Iprefix/include main.cpp -Lprefix/lib -lgpulog -Wl,-rpath,"$PWD/prefix/lib"`

	t.Parallel()
	needCheckout(t)

	dir := programFolder(t)
	env := []string{"REPOSITORY=" + testkit.Path(), "GOBIN=" + dir, "GOFLAGS=-trimpath"}
	install := testkit.Command(env, "sh", "-ec", script)
	install.Dir = dir
	testkit.Output(t, install)
	checkMainJob(t, dir+"/gpu-exporter", dir+"/a.out")

	revision := strings.TrimSpace(testkit.ReadFile(t, dir+"/revision"))
	testkit.Contains(t, runTool(t, dir+"/gpu-exporter", "--version"), "revision: "+revision+")")
}
