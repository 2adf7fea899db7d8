package page

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var (
	starved  = recording("loops", "starved-light")
	hang     = recording("incidents", "hang-ddp-light")
	mockNode = testkit.Path("test", "commands", "testdata", "mock-node.gpulog.gz")
)

func TestThePageSaysWhatTheSummarySays(t *testing.T) {
	address := pageOf(t, hang)
	b := open(t, address, wide)
	summary := words(dump(t, "summary", hang))

	testkit.Equal(t, "sections", b.text("h2"),
		"Where the wall time went Kernels Flame graph Ranks Memory Collectives Copies Losses")
	testkit.Contains(t, b.text("main > :first-child"), "Hang: rank 0 has waited 14 s", "stragglers.py:86", "not complete")
	for _, selector := range []string{
		".verdict:not(.warning)", ".workload p", "#kernels tr", "#kernels p", "#ranks tr", "#memory p", "#collectives tr",
		"#losses p",
	} {
		texts := b.texts(selector)
		testkit.Equal(t, selector+" is there", len(texts) > 0, true)
		for _, text := range texts {
			testkit.Contains(t, summary, words(text))
		}
	}

	b.await(frameLabels, "stragglers.py:37")
	testkit.Equal(t, "requests", b.requests(), address)
}

func TestWallTimeAddsUpAndHasItsLines(t *testing.T) {
	b := open(t, pageOf(t, starved), wide)
	testkit.Contains(t, b.text(".legend"), "≈ 13.0% busy ≈ 84.1% waiting for the host 83.1% loops.py:55, in DataLoader")

	const drawn = `[...document.querySelectorAll(".shares span")].reduce((sum, e) => sum + e.offsetWidth, 0)`
	whole := evaluate[float64](b, `document.querySelector(".shares").offsetWidth`)
	testkit.Near(t, "width of the shares", evaluate[float64](b, drawn), whole, 0.005)
}

func TestKernelsSortByTheirFiguresAndFilter(t *testing.T) {
	b := open(t, pageOf(t, starved), wide)
	const heading, cells = "#kernels th:nth-child(4)", "#kernels td:nth-child(4)"
	testkit.Equal(t, "heading", b.text(heading), "MEAN")
	means := func() (microseconds []float64) {
		for _, text := range b.texts(cells) {
			if number, unit, found := strings.Cut(text, " "); found {
				factor := map[string]float64{"µs": 1, "ms": 1e3, "s": 1e6}[unit]
				microseconds = append(microseconds, factor*testkit.Must(strconv.ParseFloat(number, 64))(t))
			}
		}
		return microseconds
	}
	descending := func(a, b float64) int { return cmp.Compare(b, a) }

	testkit.Equal(t, "sorted at first", slices.IsSortedFunc(means(), descending), false)
	b.click(heading)
	testkit.Equal(t, "the longest first", slices.IsSortedFunc(means(), descending), true)
	b.click(heading)
	testkit.Equal(t, "the shortest first", slices.IsSorted(means()), true)

	b.typeInto("#kernels .filter", "MAX_POOL_back")
	testkit.Equal(t, "rows", b.texts("#kernels td.last"), []string{"≈ max_pool_backward_nhwc<BFloat16,float>~74pbcjho"})
}

func TestTheFlameGraphSwitchesZoomsAndSearches(t *testing.T) {
	b := open(t, pageOf(t, starved), wide)
	b.await(frameLabels, "idle: waiting for the host")
	testkit.Equal(t, "wrappers", strings.Contains(b.text(frameLabels), "_call_impl"), false)

	b.typeInto("#flame-search", "DataLoaderIter.__next__ (")
	b.await("#flame-details", " s in the frames found")

	b.do(chromedp.SetValue(chromedp.CSS("#flame-time"), "gpu"))
	b.await(frameLabels, "batch_norm_backward_reduce")
	testkit.Equal(t, "idle time", strings.Contains(b.text(frameLabels), "idle: "), false)
	testkit.Contains(t, b.text(frameLabels), "Bottleneck.forward")

	b.click(`#flame g[name="[backward]"] rect`)
	b.await("#flame-details", "%: [backward]")
	testkit.Eventually(t, "the forward pass to go", func() bool {
		return !strings.Contains(b.text(frameLabels), "Bottleneck")
	})
}

func TestNothingSticksOutWideOrNarrow(t *testing.T) {
	address := pageOf(t, hang)
	for _, width := range []int64{wide, narrow} {
		b := open(t, address, width)
		b.await(frameLabels, "stragglers.py")

		const tooWide = `[document.documentElement, ...document.querySelectorAll(".rows, #flame")]
			.filter(e => e.scrollWidth > e.clientWidth).map(e => e.closest("section")?.id ?? "page")`
		testkit.Equal(t, "too wide", evaluate[[]string](b, tooWide), []string{})
		const cutFigures = `[...document.querySelectorAll("th, td[data-value]")]
			.filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent)`
		testkit.Equal(t, "headings and figures that are cut", evaluate[[]string](b, cutFigures), []string{})
		testkit.Contains(t, b.texts("#kernels tbody tr")[0], "73.1%", "stragglers.py:45", "ncclDevKernel_AllReduce")
	}
}

func TestTwoRunsAreCompared(t *testing.T) {
	args := []string{"--compare", recording("loops", "healthy-light"), recording("loops", "item-light")}
	b := open(t, pageOf(t, args...), wide)
	testkit.Contains(t, b.text("#wall-time"), "Before: loops.py GPU idle ≈ 55%", "After: loops.py GPU idle ≈ 52%")
	testkit.Contains(t, words(dump(t, "summary", args...)), b.text("#kernels tr"))

	b.await(frameLabels, "idle: synchronising")
	const colour = `document.querySelector('#flame g[name="memcpy host_to_device"] rect').getAttribute("fill")`
	testkit.Equal(t, "the red of what has grown", evaluate[string](b, colour), "rgb(240, 127, 119)")
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = `</script><img src=x onerror=alert(1)><!--{{.}}"'&lt;`
	p := gpulog.NewProcess(gpulog.Facts{"GPULOG_WORKLOAD": markup})
	stack := p.InternStack(0, gpulog.Frame{Function: gpulog.Function{File: markup, Name: markup}, Line: 7})
	site := &gpulog.Site{ID: 1, File: markup, Format: markup, Level: gpulog.Error}
	p.Sites[site.ID] = site

	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	recorder.Consume(&gpulog.Batch{
		Process: p,
		Status:  gpulog.Status{Exit: gpulog.Clean},
		Work:    []gpulog.Work{{Name: p.Intern(markup), Stack: stack, Start: 1e18, End: 1e18 + 1e9, Count: 1}},
		Logs:    []gpulog.Log{{Site: site, Origin: gpulog.Origin{Mask: 1}}},
	})
	testkit.Check(t, recorder.Close())

	address := pageOf(t, testkit.File(t, "<img src=x>.gpulog", file.String()))
	b := open(t, address, wide)
	testkit.Equal(t, "title", evaluate[string](b, "document.title"), markup+" · gpu-exporter")
	b.await(frameLabels, markup+":7 "+markup)
	for _, selector := range []string{"h1", "header p", "td.line", "#kernels td.last", "#errors-and-nans td.last"} {
		testkit.Contains(t, b.text(selector), "<img src=x")
	}
	b.click("#flame g:last-child rect")
	b.await("#flame-details", "<img src=x")
	testkit.Equal(t, "images", evaluate[int](b, "document.images.length"), 0)
	testkit.Equal(t, "requests", b.requests(), address)
}

func TestANodeWithNoWorkloadHasOnlyItsGPUs(t *testing.T) {
	b := open(t, pageOf(t, mockNode), narrow)
	testkit.Equal(t, "sections", b.texts("h2"), []string{"Devices", "Losses"})
}
