package workload

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// checkRequest checks the regions of a program that took the readings of host.cpp's "regions".
func checkRequest(t *testing.T, program ...string) {
	t.Helper()
	collector := testkit.NewCollector(t)
	r := e2e.Run(t, collector.Env, append([]string{"--"}, program...)...)
	if len(collector.Named("request")) != 1 || len(collector.Named("inner")) != 1 {
		t.Fatalf("spans: %v", collector.Spans)
	}
	reading, request := r.Readings("request")[0], collector.Named("request")[0]
	testkit.Equal(t, "the reading in the program", r.Stdout, fmt.Sprintf("%.9f\n", float64(reading.End-reading.Start)/1e9))
	testkit.Equal(t, "it covers the sleep, under its step", reading.End-reading.Start >= 20e6 && reading.Step == 7, true)
	testkit.Equal(t, "the caller", hex.EncodeToString(request.GetTraceId())+" "+hex.EncodeToString(request.GetParentSpanId()), "0af7651916cd43dd8448eb211c80319c b7ad6b7169203331")
	testkit.Equal(t, "the inner span's parent", collector.Named("inner")[0].GetParentSpanId(), request.GetSpanId())
	testkit.Equal(t, "the attribute", testkit.Attribute(request.GetAttributes(), "model").GetStringValue(), `m"1\n`)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean})
}

func TestRegionsInCpp(t *testing.T) { checkRequest(t, host(t), "regions") }

func TestRegionsInGo(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "regions")
	testkit.Output(t, testkit.Command([]string{"CGO_ENABLED=0"}, "go", "build", "-o", program, "./testdata/regions.go"))
	checkRequest(t, program)
}

func TestRegionsInPythonAfterPipInstall(t *testing.T) {
	t.Parallel()
	source, target := t.TempDir(), t.TempDir()
	if exec.Command("/usr/bin/python3", "-c", "import setuptools, wheel, pip").Run() != nil {
		testkit.Missing(t, "pip")
	}
	testkit.Check(t, os.CopyFS(source, os.DirFS(testkit.Path("gpulog"))))
	testkit.Output(t, exec.Command("/usr/bin/python3", "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", target, source+"/python"))
	checkRequest(t, "env", "-u", "GPULOG_LIBRARY", "PYTHONPATH="+target, "/usr/bin/python3", "testdata/regions.py")
}

func TestMisuseGivesErrors(t *testing.T) {
	r := e2e.Run(t, nil, "--", host(t), "misuse")
	testkit.Equal(t, "statuses", r.Stdout, "2 2 0 2 2 0 6 1 1 1 3 ")
}

// powercap stands in for two processors' counters, which wrap at 10 J.
func powercap(t *testing.T) string {
	dir := t.TempDir()
	for zone, name := range map[string]string{"0": "package-0", "0:0": "core", "0:1": "dram", "1": "package-1"} {
		zone = filepath.Join(dir, "intel-rapl:"+zone)
		testkit.Check(t, os.Mkdir(zone, 0o755))
		for file, content := range map[string]string{"name": name, "max_energy_range_uj": "10000000", "energy_uj": "9000000"} {
			testkit.Check(t, os.WriteFile(filepath.Join(zone, file), []byte(content+"\n"), 0o644))
		}
	}
	return dir
}

func TestHostEnergyWrapsAround(t *testing.T) {
	r := e2e.Run(t, []string{"GPULOG_POWERCAP=" + powercap(t)}, "--", host(t), "energy")
	testkit.Equal(t, "joules in the program", r.Stdout, "2.5 0.25 2.75\n")
	testkit.Equal(t, "joules exported", r.Readings("solve")[0].Energy, [3]float64{0, 2.5, 0.25})
}

func TestOpenCLOnPoCL(t *testing.T) {
	t.Parallel()
	const driver = "/etc/OpenCL/vendors/pocl.icd"
	if _, err := os.Stat(driver); err != nil {
		testkit.Missing(t, "PoCL")
	}
	program := filepath.Join(t.TempDir(), "opencl")
	testkit.Output(t, compiler(t, "opencl.c", e2e.Library(t), program, "-lOpenCL"))
	collector := testkit.NewCollector(t)
	r := e2e.CheckOpenCL(t, append(collector.Env, "OCL_ICD_VENDORS="+driver, "POCL_CACHE_DIR="+t.TempDir()), program)
	testkit.Equal(t, "spans of kernels and profiles", []int{len(collector.Named("advance")), len(collector.Named("sweep"))}, []int{25 + 4, 2})
	testkit.Contains(t, testkit.Output(t, e2e.Command(t, nil, "dump", "--format=metrics", r.Path)),
		`gpu_kernel_launches_total{kernel="advance",workload="opencl"} 4`, `gpu_kernel_wait_seconds_total{kernel="advance"`, `gpu_region_device_seconds_total{region="sweep"`)
}
