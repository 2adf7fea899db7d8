//go:build cgo && linux

package dcgm

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func parse(content string) (Set, error) { return Parse(strings.NewReader(content)) }

func TestSamplesLoad(t *testing.T) {
	for _, path := range testkit.Samples(t, "dcgm-counters/*.csv") {
		set, err := Load(path, false)
		t.Log(path, len(set.Fields), set.Skipped)
		hasValueInDCGM := func(name string) bool { return !strings.HasSuffix(name, "X_THROUGHPUT") }
		if err != nil || slices.ContainsFunc(set.Skipped, hasValueInDCGM) {
			t.Errorf("%s: %v; skipped %v", path, err, set.Skipped)
		}
	}
}

func TestEveryFieldLoads(t *testing.T) {
	var all strings.Builder
	for name := range spellings() {
		all.WriteString(name + ", gauge, help\n")
	}
	all.WriteString("DCGM_FI_DEV_FROM_A_LATER_RELEASE, gauge,\nDCGM_FI_DEV_NVLINK_BANDWIDTH_L99, gauge,")
	set := testkit.Must(parse(all.String()))(t)
	testkit.Equal(t, "rows", len(set.Fields)+len(set.Skipped), len(spellings())+2)
}

func TestTheBackendNamesRealFields(t *testing.T) {
	for name := range nvml.DCGMFields() {
		testkit.Equal(t, name+" is a field", spellings()[prefix+name] != nil, true)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# comment\n" +
		"DCGM_FI_DEV_GPU_TEMP , gauge, Heat, in \"C\".\n" +
		"dcgm_sm_clock,gauge,Clock\n" +
		"DCGM_FI_DRIVER_VERSION,label,Driver\n"
	const spreadsheet = "GPU counters;;\nField;Type;Help\n;;\n\"# comment\";;\n" +
		`"dcgm_fi_dev_gpu_temp";"Gauge";"Heat, in ""C"".";` + "\n" +
		"DCGM_SM_CLOCK\tGAUGE\tClock\n" +
		"DCGM_FI_DRIVER_VERSION;label;Driver"
	want := fmt.Sprint(testkit.Must(parse(clean))(t))
	testkit.Contains(t, want, `Heat, in "C".`, "dcgm_sm_clock")

	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, content := range map[string]string{
		"Windows":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac":     strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":      testkit.Must(utf16.String(clean))(t),
		"duplicates":  clean + clean,
		"spreadsheet": spreadsheet,
	} {
		testkit.Equal(t, name, fmt.Sprint(testkit.Must(parse(content))(t)), want)
	}
}

func TestFaultsHaveTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"\nDCGM_FI_DEV_GPU_TMP, gauge, x": "line 2: DCGM_FI_DEV_GPU_TMP is not a field: did you mean DCGM_FI_DEV_GPU_TEMP?",
		"DCGM_FI_DEV_GPU_TEMP, gage, x":   `line 1: DCGM_FI_DEV_GPU_TEMP has the type "gage"`,
		"DCGM_FI_DEV_GPU_TEMP":            "line 1",
		"CGM_FI_DEV_GPU_TEMP, gauge, x":   "line 1",
		"DCGM_FI_DEV_GPU_TEMP gauge x":    "line 1",
		"":                                "names no field",
	} {
		_, err := parse(content)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestUtilizationRatioFollowsItsFile(t *testing.T) {
	const row = "DCGM_FI_DEV_GPU_UTIL_RATIO,gauge,\n"
	alone := testkit.Must(parse(row))(t)
	testkit.Equal(t, "factor in DCGM 4.6", alone.Fields[0].source.Factor, 100)
	withLaterField := testkit.Must(parse(row + "DCGM_FI_DEV_FB_USED_BYTES,gauge,"))(t)
	testkit.Equal(t, "factor in later releases", withLaterField.Fields[0].source.Factor, 1)
}

func TestAFilesRowReplacesTheDefaultOne(t *testing.T) {
	usual := testkit.Must(Load("", true))(t)
	path := testkit.File(t, "own.csv", "DCGM_FI_DEV_GPU_TEMP, gauge, Mine.\nDCGM_FI_DEV_FAN_SPEED, gauge,\n")
	both := testkit.Must(Load(path, true))(t)
	testkit.Equal(t, "fields", len(both.Fields), len(usual.Fields)+1)
	testkit.Equal(t, "help", both.Fields[0].Help, "Mine.")
}

func TestVariablesOfDCGMExporter(t *testing.T) {
	var said testkit.Buffer
	log := slog.New(slog.NewTextHandler(&said, nil))
	known := []string{"DCGM_EXPORTER_KNOWN"}

	t.Setenv("DCGM_EXPORTER_SERVICE_HOST", "set by Kubernetes")
	t.Setenv("DCGM_EXPORTER_UNKNOWN", "1")
	testkit.Equal(t, "with no known one", InEnvironment(known, log), false)
	testkit.Contains(t, said.String(), "DCGM_EXPORTER_UNKNOWN")
	testkit.Equal(t, "a warning of the Service's", strings.Contains(said.String(), "SERVICE_HOST"), false)

	t.Setenv("DCGM_EXPORTER_KNOWN", "1")
	testkit.Equal(t, "with a known one", InEnvironment(known, log), true)
}

func FuzzParse(f *testing.F) {
	f.Add(defaults)
	f.Fuzz(func(t *testing.T, content string) {
		set, _ := parse(content)
		for _, field := range set.Fields {
			if spellings()[strings.ToUpper(field.Name)] == nil {
				t.Errorf("%q would be served", field.Name)
			}
		}
	})
}
