//go:build cgo && linux

package deploy

import (
	"debug/elf"
	"fmt"
	"os/exec"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

const (
	oldestGlibc = 28 // the minor version

	meteredProgram = `#include <gpulog.h>
int main(void) {
  gpulog_meter *meter;
  if (gpulog_meter_create(&meter, "solve", GPULOG_HOST_TIME)) return 1;
  for (int i = 0; i < 100; i++) {
    if (gpulog_meter_start(meter, 0) || gpulog_meter_stop(meter)) return 1;
  }
  return 0;
}`
)

// serveBuild starts a command that runs one of a release's binaries, with the arguments for `serve`.
func serveBuild(t *testing.T, cmd *exec.Cmd) *e2e.Exporter {
	e := &e2e.Exporter{Address: testkit.Address(t), Dir: testkit.MemoryDir(t)}
	cmd.Args = append(cmd.Args, "serve", "--no-device", "--dir", e.Dir, "--web.listen-address", e.Address)
	e.Process = testkit.Start(t, cmd)
	e.AwaitReady(t)
	return e
}

// checkBuildInfo allows the revision to say that the working tree had changes.
func (r release) checkBuildInfo(t *testing.T, e *e2e.Exporter, a architecture) {
	const family = "gpu_exporter_build_info"

	scraped := e.Scrape(t)
	testkit.Equal(t, "the version", scraped.By(family, "version"), map[string]float64{releaseVersion: 1})
	testkit.Equal(t, "the architecture", scraped.By(family, "goarch"), map[string]float64{a.name: 1})
	revisions := scraped.By(family, "revision")
	if revisions[r.commit]+revisions[r.commit+"-modified"] != 1 {
		t.Errorf("the revision is %v, want %s", revisions, r.commit)
	}
}

func (r release) checkRevision(t *testing.T) {
	testkit.Contains(t, runTool(t, r.exporter(amd64), "--version"), "revision: "+r.commit)
	r.checkBuildInfo(t, serveBuild(t, exec.Command(r.exporter(amd64))), amd64)
}

func (r release) checkOldGlibc(t *testing.T) {
	libraries := amd64.sysroot(t) + "/lib64"
	version := runTool(t, libraries+"/ld-linux-x86-64.so.2", "--library-path", libraries, r.exporter(amd64), "--version")
	testkit.Contains(t, version, "version "+releaseVersion)
}

// checkLinking finds needs of a newer glibc, and folders of the builder's in which the loader would look.
func (r release) checkLinking(t *testing.T, a architecture) {
	for _, path := range []string{r.exporter(a), r.library(a)} {
		file := testkit.Must(elf.Open(path))(t)
		for _, symbol := range testkit.Must(file.ImportedSymbols())(t) {
			var minor int
			_, _ = fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor)
			if minor > oldestGlibc {
				t.Errorf("%s needs %+v", path, symbol)
			}
		}
		for _, tag := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
			if folders := testkit.Must(file.DynString(tag))(t); len(folders) > 0 {
				t.Errorf("%s has the %s %s", path, tag, folders)
			}
		}
		testkit.Check(t, file.Close())
	}
}

// checkUnderQEMU has the arm64 binary read a real GPU's recording, and drain a program that uses the arm64 library.
func (r release) checkUnderQEMU(t *testing.T) {
	emulated := func(command ...string) *exec.Cmd {
		return tool(t, "qemu-aarch64", append([]string{"-L", arm64.sysroot(t)}, command...)...)
	}

	recording := testkit.Path("testdata", "examples.gpulog.gz")
	want := runTool(t, r.exporter(amd64), "dump", "--format=summary", recording)
	got := testkit.Output(t, emulated(r.exporter(arm64), "dump", "--format=summary", recording))
	testkit.Contains(t, got, "KERNEL", "dropped: none")
	testkit.Equal(t, "the summary", got, want)

	program := t.TempDir() + "/metered"
	args := []string{"-o", program, "-I", r.prefix(arm64) + "/include", testkit.File(t, "main.c", meteredProgram)}
	runTool(t, releaseTool(t, "bin/aarch64-conda-linux-gnu-gcc"), append(args, testkit.LinkTo(r.library(arm64))...)...)

	e := serveBuild(t, emulated(r.exporter(arm64)))
	testkit.Output(t, emulated("-E", "GPULOG_DIR="+e.Dir, program))
	e.AwaitSum(t, "gpu_region_calls_total", 100)
	r.checkBuildInfo(t, e, arm64)
}
