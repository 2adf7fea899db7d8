//go:build cgo && linux

package dcgm

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func parse(content string) (Set, error) { return Parse(strings.NewReader(content)) }

func TestSamplesLoad(t *testing.T) {
	for _, path := range testkit.Samples(t, "dcgm-counters/*.csv") {
		set, err := parse(string(testkit.Must(os.ReadFile(path))(t)))
		if t.Log(path, len(set.Fields), set.Skipped); err != nil || len(set.Fields) < 2*len(set.Skipped) {
			t.Errorf("%s: %v; skipped %v", path, err, set.Skipped)
		}
	}
}

func TestEveryFieldLoads(t *testing.T) {
	var all strings.Builder
	for name := range spellings() {
		all.WriteString(name + ", gauge, help\n")
	}
	set := testkit.Must(parse(all.String() + "DCGM_FI_DEV_FROM_A_LATER_RELEASE, gauge,\nDCGM_FI_DEV_NVLINK_BANDWIDTH_L99, gauge,"))(t)
	testkit.Equal(t, "rows", len(set.Fields)+len(set.Skipped), len(spellings())+2)
	for _, r := range device.Readings {
		for _, alias := range r.DCGM {
			testkit.Equal(t, alias.Field+" is a field", spellings()[prefix+alias.Field] != nil, true)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# comment\nDCGM_FI_DEV_GPU_TEMP , gauge, Heat, in \"C\".\ndcgm_sm_clock,gauge,Clock\nDCGM_FI_DRIVER_VERSION,label,Driver\n"
	want := fmt.Sprint(testkit.Must(parse(clean))(t))
	testkit.Contains(t, want, `Heat, in "C".`, "dcgm_sm_clock")
	for name, content := range map[string]string{
		"Windows": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "old Mac": strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16": testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean))(t), "duplicates": clean + clean,
		"spreadsheet": "GPU counters;;\nField;Type;Help\n;;\n\"# comment\";;\n\"dcgm_fi_dev_gpu_temp\";\"Gauge\";\"Heat, in \"\"C\"\".\";\nDCGM_SM_CLOCK\tGAUGE\tClock\nDCGM_FI_DRIVER_VERSION;label;Driver",
	} {
		testkit.Equal(t, name, fmt.Sprint(testkit.Must(parse(content))(t)), want)
	}
}

func TestFaultsHaveTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"\nDCGM_FI_DEV_GPU_TMP, gauge, x": "line 2: DCGM_FI_DEV_GPU_TMP is not a field: did you mean DCGM_FI_DEV_GPU_TEMP?",
		"DCGM_FI_DEV_GPU_TEMP, gage, x":   `line 1: DCGM_FI_DEV_GPU_TEMP has the type "gage"`,
		"DCGM_FI_DEV_GPU_TEMP":            "line 1", "CGM_FI_DEV_GPU_TEMP, gauge, x": "line 1", "DCGM_FI_DEV_GPU_TEMP gauge x": "line 1", "": "names no field",
	} {
		_, err := parse(content)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestUtilizationRatioFollowsItsFile(t *testing.T) {
	const row = "DCGM_FI_DEV_GPU_UTIL_RATIO,gauge,\n"
	testkit.Equal(t, "factors", []float64{testkit.Must(parse(row))(t).Fields[0].factor, testkit.Must(parse(row + "DCGM_FI_DEV_FB_USED_BYTES,gauge,"))(t).Fields[0].factor}, []float64{100, 1})
}

func FuzzParse(f *testing.F) {
	f.Add(Defaults)
	f.Fuzz(func(t *testing.T, content string) {
		set, _ := parse(content)
		for _, field := range set.Fields {
			if spellings()[strings.ToUpper(field.Name)] == nil {
				t.Errorf("%q would be served", field.Name)
			}
		}
	})
}
