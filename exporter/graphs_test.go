package exporter_test

import (
	"bytes"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const second = int64(time.Second)

// whole is a launch of a graph that was timed whole.
func whole(graph uint32, seconds int64) gpulog.Work {
	return gpulog.Work{Kind: gpulog.Graph, Graph: graph, End: seconds * second, Count: 1}
}

// node is a sampled node, which with no seconds is untimed.
func (r *rig) node(graph uint32, kernel string, seconds int64) gpulog.Work {
	w := gpulog.Work{Graph: graph, Name: r.process.Intern(kernel), End: seconds * second, Count: 1}
	w.Flags = gpulog.SampledNode
	if seconds == 0 {
		w.Flags |= gpulog.Untimed
	}
	return w
}

func (r *rig) work(work ...gpulog.Work) { r.Consume(&gpulog.Batch{Process: r.process, Work: work}) }

func (r *rig) list(graph uint32, nodes map[string]uint32) {
	b := &gpulog.Batch{Process: r.process}
	for kernel, n := range nodes {
		b.GraphKernels = append(b.GraphKernels, gpulog.GraphKernel{Graph: graph, Name: r.process.Intern(kernel), Nodes: n})
	}
	r.Consume(b)
}

// checkSplit compares the seconds of kernels in graphs, and of unsplit graphs.
func checkSplit(t *testing.T, what string, scraped totals.Totals, want counts) {
	t.Helper()
	got := scraped.By("gpu_graph_kernel_seconds_total", "kernel")
	for graph, seconds := range scraped.By("gpu_graph_unsplit_seconds_total", "graph") {
		got[graph] = seconds
	}
	testkit.Equal(t, what, got, want, cmpopts.EquateApprox(1e-3, 0))
}

// In this recording from an H100, the host's clock gave the sines 0.16 s, and the graph of matrix products 6.10 s.
func TestAGraphIsSplitOnlyByItsOwnSamples(t *testing.T) {
	r := newRig(t, exporter.Options{})
	testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", "two-graphs.gpulog.gz"), r))

	want := counts{"graph 2": 6.09, "vectorized_elementwise_kernel<4,sin_kernel_cuda(float)>~tfipnm7e": 0.1493}
	checkSplit(t, "scraped", r.scrape(), want)
	checkSplit(t, "totals", r.totals(), want)
}

func TestHowSamplesSplitAGraph(t *testing.T) {
	r := newRig(t, exporter.Options{})
	a := r.node(1, "a", 3)
	b := r.node(1, "b", 1)
	untimedA := r.node(1, "a", 0)
	untimedB := r.node(1, "b", 0)
	both := map[string]uint32{"a": 1, "b": 1}
	memset := gpulog.Work{Kind: gpulog.Copy, Direction: gpulog.Memset, Graph: 1, End: second, Count: 1}
	memset.Flags = gpulog.SampledNode
	traced := func(seconds int64) gpulog.Work {
		w := whole(1, seconds)
		w.Flags = gpulog.Derived
		return w
	}
	split := counts{"a": 75, "b": 25}
	unsplit := counts{"graph 1": 100}

	for name, c := range map[string]struct {
		list    map[string]uint32
		batches [][]gpulog.Work
		want    counts
	}{
		"no sample":               {want: unsplit},
		"that of another graph":   {batches: [][]gpulog.Work{{r.node(2, "a", 1)}}, want: unsplit},
		"a whole launch":          {batches: [][]gpulog.Work{{a, b}}, want: split},
		"in several batches":      {batches: [][]gpulog.Work{{a}, {}, {b}}, want: split},
		"with a copy":             {batches: [][]gpulog.Work{{a, memset}}, want: counts{"a": 75, "memset": 25}},
		"a void launch":           {batches: [][]gpulog.Work{{untimedA, untimedB}}, want: unsplit},
		"a launch timed in part":  {batches: [][]gpulog.Work{{a, untimedB}}, want: unsplit},
		"that, and a whole one":   {batches: [][]gpulog.Work{{a, untimedB}, {a, b}}, want: split},
		"fewer nodes than listed": {list: both, batches: [][]gpulog.Work{{a}}, want: unsplit},
		"as many as listed":       {list: both, batches: [][]gpulog.Work{{a, b}}, want: split},
		"nodes that overlap":      {batches: [][]gpulog.Work{{a, b, traced(3)}}, want: counts{"a": 77.25, "b": 25.75}},
		"a graph that mostly waits": {
			batches: [][]gpulog.Work{{a, b, traced(100)}},
			want:    counts{"a": 6, "b": 2, "graph 1": 192},
		},
		"sums that have lost the graphs": {batches: [][]gpulog.Work{{a, r.node(0, "b", 1)}}, want: unsplit},
	} {
		r.Exporter = exporter.New(exporter.Options{})
		r.list(1, c.list)
		for _, work := range c.batches {
			r.work(work...)
		}
		r.work(whole(1, 100))
		checkSplit(t, name+", scraped", r.scrape(), c.want)
		checkSplit(t, name+", totals", r.totals(), c.want)
	}
}

func TestEachProcessNumbersItsOwnGraphs(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.work(r.node(1, "a", 1), whole(1, 2))
	r.process = newJob()
	r.work(whole(1, 5))
	checkSplit(t, "split", r.scrape(), counts{"a": 2, "graph 1": 5})
}

func TestTotalsAlsoSplitTheTimeBeforeTheFirstSample(t *testing.T) {
	r := newRig(t, exporter.Options{})
	estimated := whole(1, 10)
	estimated.Flags = gpulog.Estimated | gpulog.Folded
	r.work(estimated)
	checkSplit(t, "before", r.scrape(), counts{"graph 1": 10})

	r.work(r.node(1, "a", 1))
	r.work(estimated)
	for _, exit := range []gpulog.Exit{gpulog.Running, gpulog.Clean} {
		r.Consume(&gpulog.Batch{Process: r.process, Status: gpulog.Status{Exit: exit}})
		checkSplit(t, "totals", r.totals(), counts{"a": 20})
		checkSplit(t, "counters only grow", r.scrape(), counts{"graph 1": 10, "a": 10})
	}
}

func TestScrapesFollowTheLatestSamples(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.Consume(&gpulog.Batch{Process: r.process, Work: []gpulog.Work{r.node(1, "a", 1)}, Status: gpulog.Status{Time: 1}})
	later := gpulog.Status{Time: int64(time.Hour)}
	r.Consume(&gpulog.Batch{Process: r.process, Work: []gpulog.Work{r.node(1, "b", 1), whole(1, 10)}, Status: later})

	testkit.Near(t, "scraped", r.scrape().By("gpu_graph_kernel_seconds_total", "kernel")["b"], 10, 1e-3)
	checkSplit(t, "totals", r.totals(), counts{"a": 5, "b": 5})
}

func TestAnUnsplitGraphListsItsKernels(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.list(1, map[string]uint32{"replaced": 100})
	r.list(1, map[string]uint32{"a": 1, "b": 40, "c": 2, "d": 30, "e": 20})
	r.list(2, map[string]uint32{"sampled": 1})
	r.work(whole(1, 1), whole(2, 1), r.node(2, "sampled", 1))

	want := counts{"graph 1 b": 40, "graph 1 d": 30, "graph 1 e": 20, "graph 1 other": 3}
	testkit.Equal(t, "scraped", r.scrape().By("gpu_graph_kernel_nodes", "graph", "kernel"), want)
	testkit.Equal(t, "totals", r.totals().By("gpu_graph_kernel_nodes", "graph", "kernel"), want)
}

func TestSamplesBeforeARecordingsCapSplitTheSumsAfterIt(t *testing.T) {
	r := newRig(t, exporter.Options{})
	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	r.process.Intern("unused, so that the pool has other ids")
	recorder.Consume(&gpulog.Batch{Process: r.process, Work: []gpulog.Work{r.node(1, "a", 1)}})
	recorder.Sum(&gpulog.Batch{Process: r.process, Work: []gpulog.Work{whole(1, 9), r.node(1, "b", 1)}}, nil)
	testkit.Check(t, recorder.Close())

	testkit.Check(t, gpulog.Read(&file, r))
	checkSplit(t, "totals", r.totals(), counts{"a": 5, "b": 5})
}

func TestEndlessGraphsStayWithinTheBudget(t *testing.T) {
	const graphs = 30000
	watch := testkit.WatchMemory(t, 8<<20)
	r := newRig(t, exporter.Options{})
	for id := range uint32(graphs) {
		r.work(r.node(id+1, "k"+strconv.Itoa(int(id%10)), 1), whole(id+1, 1))
	}
	watch.CheckHeap(t)

	testkit.Equal(t, "shed", watch.Shed(quota.Graphs) > 0, true)
	testkit.Equal(t, "scraped", sum(t, r.scrape(), "gpu_graph_kernel_seconds_total"), graphs)
	testkit.Equal(t, "totals", sum(t, r.totals(), "gpu_graph_kernel_seconds_total"), graphs)
	r.Consume(&gpulog.Batch{Process: r.process, Status: gpulog.Status{Exit: gpulog.Clean}})
	testkit.Equal(t, "held after the end", quota.Held(quota.Graphs), 0)
}
