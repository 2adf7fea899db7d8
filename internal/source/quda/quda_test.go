package quda_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	return testkit.ReadFile(t, "testdata/"+name)
}

func gather(t *testing.T, metrics *exporter.Exporter) totals.Totals {
	t.Helper()
	return totals.New(testkit.Must(metrics.Gather())(t))
}

// metricsOf returns the metrics of files that must have no fault.
func metricsOf(t *testing.T, paths ...string) totals.Totals {
	t.Helper()
	metrics := exporter.New(exporter.Options{MaxKernels: -1})
	var reader quda.Reader
	for _, path := range paths {
		testkit.Check(t, reader.Read(path, strings.NewReader(testkit.ReadFile(t, path)), metrics))
	}
	return gather(t, metrics)
}

// keysOf returns the key of each record in a file, as "volume|name|aux", and the file's fault.
func keysOf(reader *quda.Reader, name, content string) ([]string, error) {
	var keys []string
	err := reader.Read(name, strings.NewReader(content), gpulog.SinkFunc(func(b *gpulog.Batch) {
		for _, w := range b.Work {
			keys = append(keys, strings.ReplaceAll(b.Process.Name(w.Name), "\t", "|"))
		}
	}))
	return keys, err
}

func TestTotalsEqualTheFooter(t *testing.T) {
	m := metricsOf(t, "testdata/profile_0.tsv", "testdata/profile_async_0.tsv", "testdata/tunecache.tsv")

	want := map[string]float64{"lib::Dslash<float>": 3, "cudaMemset": 1.5, "other": 0.5}
	testkit.Equal(t, "seconds", m.By("gpu_quda_modeled_seconds_total", "kernel"), want)
	testkit.Equal(t, "calls", m.By("gpu_quda_calls_total")[""], 5000003000)
	testkit.Equal(t, "async seconds", m.By("gpu_quda_async_modeled_seconds_total")[""], 4)
	testkit.Equal(t, "tuned seconds", m.By("gpu_quda_tuned_seconds")[""], 0.001)
}

func TestSamplesEqualTheirFooters(t *testing.T) {
	paths := testkit.Samples(t, "quda/*/*.tsv")
	footerSyntax := regexp.MustCompile(`= (\S+) seconds`)
	for _, path := range paths {
		m := metricsOf(t, path)

		footer := footerSyntax.FindStringSubmatch(testkit.ReadFile(t, path))
		if footer == nil { // a tune cache
			testkit.Equal(t, path+" has ten rows or more", m.By("gpu_exporter_records_total")[""] >= 10, true)
			continue
		}
		got := m.By("gpu_quda_modeled_seconds_total")[""] + m.By("gpu_quda_async_modeled_seconds_total")[""]
		want := testkit.Must(strconv.ParseFloat(footer[1], 64))(t)
		testkit.Near(t, path, got, want, 1e-5)
	}
}

func TestColumnsInAnyOrderAndQuoted(t *testing.T) {
	heading := strings.Join([]string{`comment`, `"aux"`, `" time"`, `"Name"`, `"  volume"`}, "\t")
	row := strings.Join([]string{`# tuned`, `"a,b"`, `" 0.5"`, `"k"`, `"  8x8"`}, "\t")
	m := metricsOf(t, testkit.File(t, "tunecache.tsv", heading+"\n"+row+"\n"))

	got := m.By("gpu_quda_tuned_seconds", "volume", "kernel", "aux")
	testkit.Equal(t, "seconds", got, map[string]float64{"8x8 k a,b": 0.5})
}

func TestAFaultKeepsTheRowsThatAreWhole(t *testing.T) {
	const (
		dslash = "8x8x8x8|N3lib6DslashIfEE|dagger"
		memset = "bytes=64|cudaMemset|zero,field.cpp,10" // its calls take two records
	)
	profile := fixture(t, "profile_0.tsv")
	withoutFooter, _, _ := strings.Cut(profile, "# Total")

	for _, c := range []struct {
		content string
		kept    []string
		fault   string
	}{
		{content: profile[:330], kept: []string{dslash}, fault: "line 5"},
		{content: withoutFooter, kept: []string{dslash, memset, memset}, fault: "it was cut"},
		{
			content: strings.Replace(profile, "1.5", "1,5", 1),
			kept:    []string{dslash, gpulog.Other},
			fault:   `line 5: "total time" is "1,5"`,
		},
		{
			content: strings.Replace(profile, "cudaMemset", "\"cuda\tMemset\"", 1),
			kept:    []string{dslash, gpulog.Other},
			fault:   `line 5: "\"cuda" is part of a quoted cell`,
		},
		{
			content: strings.Replace(profile, "total time", "seconds", 1),
			kept:    []string{gpulog.Other},
			fault:   `line 3: the column "total time" is missing`,
		},
		{
			content: "volume\tname\taux\n8x8\tk\ta\nTotal\t\t\n",
			kept:    []string{"8x8|k|a"},
			fault:   "line 3: the row has no name",
		},
		{content: strings.ReplaceAll(profile, "\t", ";"), fault: `line 3: the columns are separated by ";"`},
		{
			content: strings.TrimSuffix(fixture(t, "trace_0.tsv"), "nel\n"),
			kept:    []string{dslash, "|invert|solver.cpp:12"},
			fault:   "line 6: the last row has no line end",
		},
	} {
		kept, err := keysOf(&quda.Reader{}, "file.tsv", c.content)
		testkit.Contains(t, fmt.Sprint(err), c.fault)
		testkit.Equal(t, "kept despite "+c.fault, kept, c.kept)
	}
}

func TestSpansAreMarkedAsModeled(t *testing.T) {
	collector := testkit.NewCollector(t)
	_, endpoint, _ := strings.Cut(collector.Env[0], "=")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)

	bridge := otelbridge.New(t.Context(), otelbridge.Options{SpansPerSecond: -1})
	testkit.Check(t, new(quda.Reader).Read("trace_0.tsv", strings.NewReader(fixture(t, "trace_0.tsv")), bridge))
	testkit.Check(t, bridge.Close(t.Context()))

	attributes := collector.Named("lib::Dslash<float>")[1].GetAttributes()
	testkit.Equal(t, "modeled", testkit.Attribute(attributes, "gpu.modeled").GetBoolValue(), true)
	testkit.Equal(t, "aux", testkit.Attribute(attributes, "quda.aux").GetStringValue(), "policy_kernel")
	testkit.Equal(t, "device", testkit.Attribute(attributes, "gpu.memory.device.peak_bytes").GetIntValue(), 8000)
	testkit.Equal(t, "mapped", testkit.Attribute(attributes, "gpu.memory.mapped.peak_bytes").GetIntValue(), 20)
}
