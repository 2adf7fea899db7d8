//go:build cgo && linux

package dcgm

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestEachFieldIsServedOrHasItsReason(t *testing.T) {
	for name, names := range spellings() {
		if spelling, _ := sourceOf(names); spelling == "" && whySkipped(name) == notRead {
			t.Errorf("%s is neither served nor given a reason", name)
		}
		rows := 0
		for _, spelling := range names {
			if _, read := nvml.DCGMFields()[spelling]; read {
				rows++
			}
		}
		if rows > 1 {
			t.Errorf("%s is read under %d of its spellings", name, rows)
		}
	}
}

func TestTheListAndTheWarningSayWhy(t *testing.T) {
	set := testkit.Must(parse(`DCGM_FI_DEV_CPU_AFFINITY_0, gauge,
		DCGM_FI_DEV_MINOR_NUMBER, gauge,
		DCGM_FI_DEV_CPU_TEMP_CURRENT, gauge,
		DCGM_FI_DEV_NVSWITCH_THROUGHPUT_TX, gauge,
		DCGM_FI_DEV_SXID_FATAL_ERROR, gauge,
		DCGM_FI_DEV_SERIAL, gauge,
		DCGM_FI_DEV_FROM_A_LATER_RELEASE, gauge,
		DCGM_EXP_GPU_HEALTH_STATUS, gauge,`))(t)

	var list testkit.Buffer
	testkit.Check(t, set.List(&list))
	testkit.Contains(t, list.String(),
		"DCGM_FI_DEV_CPU_TEMP_CURRENT: it is a Grace CPU's",
		"DCGM_FI_DEV_SERIAL: it is text, so give it the type label",
		"DCGM_FI_DEV_FROM_A_LATER_RELEASE: it is not in this release's list",
		"DCGM_EXP_GPU_HEALTH_STATUS: it is the verdict of DCGM's own",
		"2 fields would be served where the GPU has them, and 6 skipped.")

	var said testkit.Buffer
	set.WarnOfSkipped(slog.New(slog.NewTextHandler(&said, nil)))
	testkit.Equal(t, "warnings", strings.Count(said.String(), "level=WARN"), 5)
	testkit.Contains(t, said.String(),
		`NVSwitch's, and only GPUs are read" fields="DCGM_FI_DEV_NVSWITCH_THROUGHPUT_TX DCGM_FI_DEV_SXID_FATAL_ERROR"`)
}

func TestAFieldThatIsANumberAndTextIsTextAsALabel(t *testing.T) {
	set := testkit.Must(parse("DCGM_FI_DEV_CPU_AFFINITY_0, label,"))(t)
	testkit.Equal(t, "its fact is read", set.Needs("dev_cpu_affinity_0"), true)
	testkit.Equal(t, "its reading", set.Fields[0].source.Reading, "")
}
