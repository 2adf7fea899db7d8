package quda_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// traceOf returns a trace with a row for each key. The keys have "|" for the tabs between their cells.
func traceOf(keys ...string) string {
	content := "time|device-mem|volume|name|aux\n"
	for _, key := range keys {
		content += "0.5|100|" + key + "\n"
	}
	return strings.ReplaceAll(content, "|", "\t")
}

func TestATraceRowsKeyIsReadByPosition(t *testing.T) {
	for cells, want := range map[string]string{
		"8x8|k||a":        "8x8|k|a",
		"8x8||k|a":        "8x8|k|a",
		"8x8|k|a":         "8x8|k|a",
		"8x8|k||":         "8x8|k|",
		"8x8|k|||remarks": "8x8|k|",
	} {
		keys, err := keysOf(&quda.Reader{}, "trace_0.tsv", traceOf(cells))
		testkit.Check(t, err)
		testkit.Equal(t, cells, keys, []string{want})
	}
}

func TestNoOtherCellPassesForATraceRowsName(t *testing.T) {
	for cells, fault := range map[string]string{
		"8x8|||a":      "line 2: the row has no name",
		"8x8||a":       "line 2: the row has no name",
		`8x8|"k|l"||a`: `line 2: "\"k" is part of a quoted cell`,
	} {
		keys, err := keysOf(&quda.Reader{}, "trace_0.tsv", traceOf(cells))
		testkit.Contains(t, fmt.Sprint(err), fault)
		testkit.Equal(t, cells, keys, nil)
	}
}

func TestATraceIsKnownByAnyMemoryColumn(t *testing.T) {
	for _, column := range []string{"Device Mem", "device_mem", "host-mem"} {
		content := strings.Replace(traceOf("8x8|k||a"), "device-mem", column, 1)
		m := metricsOf(t, testkit.File(t, "trace_0.tsv", content))
		testkit.Equal(t, column, m.By("gpu_quda_traced_calls_total")[""], 1)
	}
}

func TestAPeakThatIsNoNumberIsAFault(t *testing.T) {
	content := strings.Replace(traceOf("8x8|k||a"), "100", "1,000", 1)
	keys, err := keysOf(&quda.Reader{}, "trace_0.tsv", content)
	testkit.Contains(t, fmt.Sprint(err), `line 2: "device-mem" is "1,000"`)
	testkit.Equal(t, "the call", keys, []string{"8x8|k|a"})
}

func TestASeriesOfTracesDeliversEachRowOnce(t *testing.T) {
	var reader quda.Reader
	for _, step := range []struct {
		name string
		rows []string
		want []string
	}{
		{name: "trace_1.tsv", rows: []string{"v|a|x", "v|b|x"}, want: []string{"v|a|x", "v|b|x"}},
		{name: "trace_0.tsv", rows: []string{"v|a|x"}},
		{name: "trace_2.tsv", rows: []string{"v|a|x", "v|b|x", "v|c|x"}, want: []string{"v|c|x"}},
		{name: "other/trace_3.tsv", rows: []string{"v|a|x"}, want: []string{"v|a|x"}},
	} {
		keys, err := keysOf(&reader, step.name, traceOf(step.rows...))
		testkit.Check(t, err)
		testkit.Equal(t, step.name, keys, step.want)
	}
}
