//go:build gpu

package gpu

import (
	"encoding/xml"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// smiNode is an element of what `nvidia-smi -q -x` prints.
type smiNode struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []smiNode `xml:",any"`
}

// querySMI returns the texts of GPU 0's report, each by its element's name, and by its parent's and that.
func querySMI(t *testing.T) map[string]string {
	var root smiNode
	testkit.Check(t, xml.Unmarshal([]byte(testkit.Output(t, exec.Command("nvidia-smi", "-q", "-x", "-i", "0"))), &root))
	texts := map[string]string{}
	var add func(parent smiNode)
	add = func(parent smiNode) {
		for _, child := range parent.Children {
			texts[child.XMLName.Local] = child.Text
			texts[parent.XMLName.Local+"/"+child.XMLName.Local] = child.Text
			add(child)
		}
	}
	add(root)
	return texts
}

// smiWords are the numbers that DCGM has for nvidia-smi's words.
var smiWords = map[string]float64{
	"No": 0, "Disabled": 0, "None": 0, "Default": 0, "Not Active": 0, "Yes": 1, "Enabled": 1, "Pass-Through": 1,
}

// number returns the sum of a field's elements, in the field's unit, unless nvidia-smi has no value.
func (f smiField) number(t *testing.T, texts map[string]string) (sum float64, known bool) {
	for i, element := range strings.Fields(f.elements) {
		text := testkit.Present(t, "nvidia-smi's report", texts, element)
		value, isWord := smiWords[text]
		switch {
		case text == "N/A":
			return 0, false
		case f.form == bits && text == "Active":
			value = float64(int(1) << i)
		case f.form == hexadecimal:
			value = float64(testkit.Must(strconv.ParseUint(text, 16, 32))(t))
		case f.form == version:
			var major, minor float64
			scan(t, strings.ReplaceAll(text, ".", " "), &major, &minor)
			value = 1000*major + 10*minor
		case !isWord:
			value = testkit.Must(strconv.ParseFloat(strings.Trim(strings.Fields(text)[0], "Px"), 64))(t)
		}
		sum += value
	}
	return sum * f.factor, true
}

// The GPU is under a steady load. A field must lie between two reports of nvidia-smi, give or take its slack.
func TestFieldsAgreeWithNvidiaSMI(t *testing.T) {
	var counters strings.Builder
	for name, field := range nvml.DCGMFields() {
		kind := "gauge"
		if field.Reading == "" {
			kind = "label"
		}
		fmt.Fprintf(&counters, "DCGM_FI_%s, %s,\n", name, kind)
	}
	burnerEnv := []string{"GPULOG_DIR=" + testkit.MemoryDir(t)}
	testkit.Start(t, testkit.Command(burnerEnv, built("meters"), "energy"))
	file := testkit.File(t, "counters.csv", counters.String())
	e := e2e.Start(t, nil, "serve", "--no-drain", "--device.interval=200ms", "-f", file)
	time.Sleep(3 * time.Second)

	before := querySMI(t)
	time.Sleep(1500 * time.Millisecond) // until the slow readings have been taken again
	metrics := e.Scrape(t)
	after := querySMI(t)

	compared := compareNumbers(t, metrics, before, after)
	for name, element := range smiLabels {
		want := strings.TrimPrefix(testkit.Present(t, "nvidia-smi's report", after, element), "N/A")
		labels := metrics.By("DCGM_FI_DEV_NVML_INDEX", "gpu", "DCGM_FI_"+name)
		testkit.Present(t, name, labels, "0 "+want)
		if want != "" {
			compared = append(compared, name)
		}
	}
	dropped := metrics.By("gpu_device_readings_dropped_total", "gpu")
	testkit.Equal(t, "dropped readings", testkit.Present(t, "drops", dropped, "0"), 0)
	logCoverage(t, metrics, compared)
}

// compareNumbers returns the fields that both sides have.
func compareNumbers(t *testing.T, metrics totals.Totals, before, after map[string]string) (compared []string) {
	for name, field := range smiFields() {
		got, served := metrics.By("DCGM_FI_"+name, "gpu")["0"]
		first, known := field.number(t, before)
		second, _ := field.number(t, after)
		slack := field.slack * field.factor
		switch {
		case served != known:
			t.Errorf("%s: served is %t (%g), but nvidia-smi having it is %t", name, served, got, known)
		case !served:
		case got < min(first, second)*(1-1e-9)-slack || got > max(first, second)*(1+1e-9)+slack:
			t.Errorf("%s is %g, and nvidia-smi has %g and then %g", name, got, first, second)
		default:
			compared = append(compared, name)
		}
	}
	return compared
}

func logCoverage(t *testing.T, metrics totals.Totals, compared []string) {
	fields := nvml.DCGMFields()
	var others []string
	absent := 0
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, isNumber := metrics.By("DCGM_FI_"+name, "gpu")["0"]
		_, lacksLabel := metrics.By("DCGM_FI_DEV_NVML_INDEX", "gpu", "DCGM_FI_"+name)["0 "]
		switch {
		case !isNumber && lacksLabel:
			absent++
		case !slices.Contains(compared, name):
			others = append(others, fmt.Sprintf("%s=%.4g", name, value))
		}
	}
	t.Logf("of %d fields, %d are served and %d absent; %d agree with nvidia-smi, which lacks the rest: %s",
		len(fields), len(fields)-absent, absent, len(compared), strings.Join(others, " "))
}
