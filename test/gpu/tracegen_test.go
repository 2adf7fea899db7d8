//go:build gpu

package gpu

import (
	"encoding/csv"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The kernels of known.cu.
var (
	memoryKernels = []string{"stride1", "stride2", "stride32", "banks1", "banks2", "banks32"}
	knownKernels  = slices.Concat(memoryKernels, []string{"racy", "half_warp", "arithmetic", "overrun"})
)

// instrumented returns the path of known.cu's PTX after `gpu-exporter instrument`.
func instrumented(t *testing.T, flags ...string) string {
	path := filepath.Join(t.TempDir(), "probed.ptx")
	args := slices.Concat([]string{"instrument", built("known.ptx"), "-o", path}, flags)
	testkit.Output(t, e2e.Command(t, nil, args...))
	return path
}

// launchBare runs the known kernels with no exporter, and returns the hashes of their outputs.
func launchBare(t *testing.T, ptx string) string {
	return output(t, nil, built("launch"), slices.Concat([]string{ptx}, knownKernels)...)
}

// launchProbed runs the known kernels under `run`, with every block probed.
func launchProbed(t *testing.T, ptx string, env ...string) e2e.Result {
	env = append(env, "GPULOG_SAMPLE=1", "GPULOG_WHEN_FULL=wait")
	return underRun(t, env, slices.Concat([]string{built("launch"), ptx}, knownKernels))
}

func TestKnownAnswers(t *testing.T) {
	t.Parallel()
	plainOutputs := launchBare(t, built("known.ptx"))
	check := func(t *testing.T, r e2e.Result, fixture string) {
		keep(t, r, fixture)
		testkit.Equal(t, "outputs", r.Stdout, plainOutputs)
		e2e.CheckKnownAnswers(t, r.Records)
	}

	t.Run("authored", func(t *testing.T) {
		check(t, launchProbed(t, built("known-probes.ptx"), "WITH_LOG=1"), "probes-authored")
	})
	t.Run("automatic", func(t *testing.T) {
		ptx := instrumented(t, "--bounds=0:1024", "--bounds=1:1024", "--watch=0:8")
		check(t, launchProbed(t, ptx), "probes-automatic")
		testkit.Equal(t, "outputs with no exporter", launchBare(t, ptx), plainOutputs)
	})
}

// ourMeasures gives our measure for each of Nsight Compute's metrics. Loads and stores add up.
var ourMeasures = map[string]string{
	"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum":           "memory.sectors",
	"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum":           "memory.sectors",
	"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum": "memory.bank_conflicts",
	"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum": "memory.bank_conflicts",
}

// nsightFigures has Nsight Compute measure memoryKernels, and returns its figures under the keys of e2e.Figures.
func nsightFigures(t *testing.T) map[string]float64 {
	metrics := strings.Join(slices.Sorted(maps.Keys(ourMeasures)), ",")
	args := []string{"--clock-control=none", "--csv", "--metrics=" + metrics, built("launch"), built("known.ptx")}
	out := output(t, nil, "ncu", append(args, memoryKernels...)...)

	// The program's own output comes before the table.
	tableStart := strings.Index(out, `"ID"`)
	if tableStart < 0 {
		t.Fatalf("ncu printed no table:\n%s", out)
	}
	rows := testkit.Must(csv.NewReader(strings.NewReader(out[tableStart:])).ReadAll())(t)

	figures := map[string]float64{}
	for _, row := range rows[1:] {
		// A row ends in the metric's name, unit and value.
		kernel := row[4]
		metric := row[len(row)-3]
		value := strings.ReplaceAll(row[len(row)-1], ",", "")
		figures[kernel+" "+ourMeasures[metric]] += testkit.Must(strconv.ParseFloat(value, 64))(t)
	}
	return figures
}

func TestSectorsAndConflictsEqualNsightComputes(t *testing.T) {
	theirs := nsightFigures(t)
	t.Log(theirs)
	testkit.Equal(t, "figures from ncu", len(theirs), 2*len(memoryKernels))

	ours := e2e.Figures(launchProbed(t, instrumented(t)).Records)
	for key, want := range theirs {
		testkit.Equal(t, key, ours[key], want)
	}
}

func TestInstrumentedTritonProduct(t *testing.T) {
	t.Parallel()
	env := []string{"GPULOG_SAMPLE=8", "GPULOG_WHEN_FULL=wait"}
	r := e2e.Run(t, env, "--", "python3", script("matmul.py"), e2e.Binary(t))
	figures := e2e.Figures(r.Records)
	t.Log(figures)
	testkit.Equal(t, "output", r.Stdout, "same\n")
	testkit.Equal(t, "blocks", figures["matmul dimensions.sampled_blocks"] >= 8, true)
	testkit.Equal(t, "tensor instructions", figures["matmul instruction.tensor"] > 0, true)
}

func TestKernelsWithNoBoundsStillLaunch(t *testing.T) {
	t.Parallel()
	if strings.TrimSpace(testkit.Output(t, nvidiaSMI("compute_cap"))) != "9.0" {
		t.Skip("wgmma needs compute capability 9.0")
	}
	r := e2e.Run(t, nil, "--", "python3", script("unbounded.py"), e2e.Binary(t))
	testkit.Equal(t, "output", r.Stdout,
		"product 6144.0 6144.0\nborrowing 6144.0 6144.0\nhigh_cap 2048.0 2048.0\nfull_constants 2048.0 2048.0\n")

	figures := e2e.Figures(r.Records)
	for _, kernel := range []string{"product", "high_cap", "full_constants"} {
		testkit.Equal(t, "probed launches of "+kernel, figures[kernel+" dimensions.launches"], 1)
	}
}
