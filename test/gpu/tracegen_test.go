//go:build gpu

package gpu

import (
	"encoding/csv"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

var (
	known      = strings.Fields("stride1 stride2 stride32 banks1 banks2 banks32 racy half_warp arithmetic overrun")
	everyBlock = []string{"GPULOG_SAMPLE=1", "GPULOG_WHEN_FULL=wait"}
)

func instrumented(t *testing.T, args ...string) string {
	path := filepath.Join(t.TempDir(), "probed.ptx")
	testkit.Output(t, e2e.Command(t, nil, append([]string{"instrument", built("known.ptx"), "-o", path}, args...)...))
	return path
}

func launchKnown(t *testing.T, ptx string, env ...string) e2e.Result {
	return e2e.Run(t, append(env, everyBlock...), append([]string{"--", built("launch"), ptx}, known...)...)
}

func TestKnownAnswers(t *testing.T) {
	t.Parallel()
	plain := testkit.Output(t, testkit.Command(nil, built("launch"), append([]string{built("known.ptx")}, known...)...))
	automatic := instrumented(t, "--bounds=0:1024", "--bounds=1:1024", "--watch=0:8")
	for name, r := range map[string]e2e.Result{"authored": launchKnown(t, built("known-probes.ptx"), "WITH_LOG=1"), "automatic": launchKnown(t, automatic)} {
		t.Run(name, func(t *testing.T) {
			keep(t, r, "probes-"+name)
			testkit.Equal(t, "outputs", r.Stdout, plain)
			e2e.CheckKnownAnswers(t, r.Records)
		})
	}
	testkit.Equal(t, "outputs with no exporter", testkit.Output(t, testkit.Command(nil, built("launch"), append([]string{automatic}, known...)...)), plain)
}

func TestSectorsAndConflictsEqualNsightComputes(t *testing.T) {
	const sectors, conflicts = "l1tex__t_sectors_pipe_lsu_mem_global_op_", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_"
	out := testkit.Output(t, testkit.Command(nil, "ncu", append([]string{
		"--clock-control=none", "--csv", "--metrics=" + sectors + "ld.sum," + sectors + "st.sum," + conflicts + "ld.sum," + conflicts + "st.sum",
		built("launch"), built("known.ptx"),
	}, known[:6]...)...))
	rows := testkit.Must(csv.NewReader(strings.NewReader(out[strings.Index(out, `"ID"`):])).ReadAll())(t)
	theirs := map[string]float64{}
	for _, row := range rows[1:] {
		measure := map[bool]string{true: " memory.sectors", false: " memory.bank_conflicts"}[strings.HasPrefix(row[len(row)-3], sectors)]
		theirs[row[4]+measure] += testkit.Must(strconv.ParseFloat(strings.ReplaceAll(row[len(row)-1], ",", ""), 64))(t)
	}
	ours := e2e.Figures(launchKnown(t, instrumented(t)).Records)
	t.Log(theirs)
	testkit.Equal(t, "figures from ncu", len(theirs), 12)
	for key, want := range theirs {
		testkit.Equal(t, key, ours[key], want)
	}
}

func TestInstrumentedTritonProduct(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, []string{"GPULOG_SAMPLE=8", "GPULOG_WHEN_FULL=wait"}, "--", "python3", script("matmul.py"), e2e.Binary(t))
	figures := e2e.Figures(r.Records)
	t.Log(figures)
	testkit.Equal(t, "output", r.Stdout, "same\n")
	testkit.Equal(t, "blocks", figures["matmul dimensions.sampled_blocks"] >= 8, true)
	testkit.Equal(t, "tensor instructions", figures["matmul instruction.tensor"] > 0, true)
}
