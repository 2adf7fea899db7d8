package exporter_test

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	kernelClasses = "gpu_kernel_class_seconds_total"
	graphClasses  = "gpu_graph_class_seconds_total"
)

func TestTimeByClass(t *testing.T) {
	r := newRig(t, exporter.Options{})
	var work []gpulog.Work
	start := int64(0)
	for _, name := range []string{"sgemm", "sgemm", "blur", "sgemm", "ep::internode::dispatch", "blur", "sgemm"} {
		work = append(work, gpulog.Work{Name: r.process.Intern(name), Start: start, End: start + second, Count: 1})
		start += second
	}
	r.work(work...)
	r.work(gpulog.Work{Name: r.process.Intern("add"), End: 9 * second, Count: 90, Flags: gpulog.Estimated})
	r.work(gpulog.Work{Kind: gpulog.Copy, End: second, Count: 1})

	want := counts{"matrix_product": 4, "unknown": 2, "communication": 1, "elementwise": 9}
	testkit.Equal(t, "scraped", r.scrape().By(kernelClasses, "class"), want)
	testkit.Equal(t, "totals", r.totals().By(kernelClasses, "class"), want)
}

func TestKernelsWithNoSeriesKeepTheirClasses(t *testing.T) {
	const kernels = 20000 // more than the caches hold
	testkit.LimitMemory(t, 8<<20)
	r := newRig(t, exporter.Options{MaxKernels: 4})
	for i := range kernels {
		r.launch("gemm_"+strconv.Itoa(i), time.Second)
	}
	testkit.Equal(t, "seconds", r.scrape().By(kernelClasses, "class"), counts{"matrix_product": kernels})
}

func TestGraphsByClass(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.work(whole(1, 10))
	testkit.Equal(t, "before a sample", r.scrape().By(graphClasses, "class"), counts{"unsplit": 10})

	memset := gpulog.Work{Kind: gpulog.Copy, Graph: 1, End: second, Count: 1, Flags: gpulog.SampledNode}
	r.work(r.node(1, "gemm", 3), r.node(1, "rms_norm", 1), memset, whole(1, 10))
	testkit.Equal(t, "after", r.scrape().By(graphClasses, "class"),
		counts{"unsplit": 10, "matrix_product": 6, "normalisation": 2, "copy": 2})

	want := counts{"matrix_product": 12, "normalisation": 4, "copy": 4}
	testkit.Equal(t, "totals", r.totals().By(graphClasses, "class"), want)
	r.Consume(&gpulog.Batch{Process: r.process, Status: gpulog.Status{Exit: gpulog.Clean}})
	testkit.Equal(t, "totals at the end", r.totals().By(graphClasses, "class"), want)
	testkit.Equal(t, "kernels outside graphs", r.totals().By(kernelClasses, "class"), counts{})
}

func TestClassesAddUpToTheTableOfKernels(t *testing.T) {
	recordings := testkit.Must(filepath.Glob(testkit.Path("testdata", "loops", "*-light.gpulog.gz")))(t)
	recordings = append(recordings,
		testkit.Path("testdata", "incidents", "resnet-exact.gpulog.gz"),
		testkit.Path("testdata", "incidents", "slow-graph-exact.gpulog.gz"))

	for _, recording := range recordings {
		r := newRig(t, exporter.Options{})
		testkit.Check(t, new(files.Reader).Read(recording, r))

		views := map[string]totals.Totals{"scraped": r.scrape(), "totals": r.totals(), "steady": r.totals().WithoutWarmUp()}
		for view, all := range views {
			var inClasses, inRows float64
			for _, seconds := range all.SecondsByClass() {
				inClasses += seconds
			}
			for _, w := range all.Work() {
				inRows += w.Seconds
			}
			testkit.Equal(t, recording+", "+view, inClasses, inRows, cmpopts.EquateApprox(0.01, 0))
		}
	}
}
