package workload

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// checkRequest checks the regions of a program that takes the readings of host.cpp's "regions".
func checkRequest(t *testing.T, program ...string) {
	t.Helper()
	collector := testkit.NewCollector(t)
	r := e2e.Run(t, collector.Env, append([]string{"--"}, program...)...)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean})
	if len(collector.Named("request")) != 1 || len(collector.Named("inner")) != 1 {
		t.Fatalf("spans: %v", collector.Spans)
	}

	reading := r.MeterReadings("request")[0]
	length := time.Duration(reading.End - reading.Start)
	testkit.Equal(t, "the reading in the program", r.Stdout, fmt.Sprintf("%.9f\n", length.Seconds()))
	testkit.Equal(t, "it covers the sleep", length >= 20*time.Millisecond, true)
	testkit.Equal(t, "its step", reading.Step, 7)

	request := collector.Named("request")[0]
	inner := collector.Named("inner")[0]
	testkit.Equal(t, "the caller's trace", hex.EncodeToString(request.GetTraceId()), "0af7651916cd43dd8448eb211c80319c")
	testkit.Equal(t, "the caller's span", hex.EncodeToString(request.GetParentSpanId()), "b7ad6b7169203331")
	testkit.Equal(t, "the inner span's parent", inner.GetParentSpanId(), request.GetSpanId())
	testkit.Equal(t, "the attribute", testkit.Attribute(request.GetAttributes(), "model").GetStringValue(), `m"1\n`)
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
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import setuptools, wheel, pip").Run() != nil {
		testkit.Missing(t, "pip")
	}

	source := t.TempDir() // a copy, because pip builds in place
	target := t.TempDir()
	testkit.Check(t, os.CopyFS(source, os.DirFS(testkit.Path("gpulog"))))
	testkit.Output(t, exec.Command(python, "-m", "pip", "install", "--no-index", "--no-build-isolation",
		"--target", target, source+"/python"))

	checkRequest(t, "env", "-u", "GPULOG_LIBRARY", "PYTHONPATH="+target, python, "testdata/regions.py")
}

func TestMisuseGivesErrors(t *testing.T) {
	r := e2e.Run(t, nil, "--", host(t), "misuse")
	testkit.Equal(t, "wrong statuses", r.Stdout, "done\n")
}

// powercap returns a folder that stands in for two processors' energy counters. They are at 9 J, and wrap at 10 J.
func powercap(t *testing.T) string {
	dir := t.TempDir()
	for zone, name := range map[string]string{"0": "package-0", "0:0": "core", "0:1": "dram", "1": "package-1"} {
		zoneDir := filepath.Join(dir, "intel-rapl:"+zone)
		testkit.Check(t, os.Mkdir(zoneDir, 0o755))

		files := map[string]string{"name": name, "max_energy_range_uj": "10000000", "energy_uj": "9000000"}
		for file, content := range files {
			testkit.Check(t, os.WriteFile(filepath.Join(zoneDir, file), []byte(content+"\n"), 0o644))
		}
	}
	return dir
}

func TestHostEnergyWrapsAround(t *testing.T) {
	r := e2e.Run(t, []string{"GPULOG_POWERCAP=" + powercap(t)}, "--", host(t), "energy")
	testkit.Equal(t, "joules in the program", r.Stdout, "2.5 0.25 2.75\n")
	testkit.Equal(t, "joules exported", r.MeterReadings("solve")[0].Energy, [3]float64{0, 2.5, 0.25})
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
	env := append(collector.Env, "OCL_ICD_VENDORS="+driver, "POCL_CACHE_DIR="+t.TempDir())
	profiled := e2e.CheckOpenCL(t, env, program)
	testkit.Equal(t, "spans of both runs' kernels", len(collector.Named("advance")), 25+4)
	testkit.Equal(t, "spans of profiles", len(collector.Named("sweep")), 2)

	metrics := testkit.Output(t, e2e.Command(t, nil, "dump", "--format=metrics", profiled.Path))
	testkit.Contains(t, metrics,
		`gpu_kernel_launches_total{kernel="advance",workload="opencl"} 4`,
		`gpu_kernel_wait_seconds_total{kernel="advance"`,
		`gpu_region_device_seconds_total{region="sweep"`)
}
